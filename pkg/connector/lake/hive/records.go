package hive

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// readRecord reads one of Millrace's own small files.
func readRecord[T batch | definition | publication | receipt | turn](
	ctx context.Context, objects objectstore.Objects, object contracts.Object,
) (record T, err error) {
	stored, err := objects.Open(ctx, object, 0, object.Size)
	if err != nil {
		return record, err
	}
	data, err := io.ReadAll(stored)
	if err := errors.Join(err, stored.Close()); err != nil {
		return record, err
	}
	if err := contracts.Decode(data, &record); err != nil {
		return record, fmt.Errorf("%s: %w", object.Key, err)
	}
	return record, nil
}

func getRecord[T batch | publication | receipt](ctx context.Context, s sink, key string) (record T, err error) {
	entry, err := s.store.Stat(ctx, key)
	if err != nil {
		return record, err
	}
	return readRecord[T](ctx, s.objects(), objectstore.ObjectOf(entry))
}

func encodeRecord[T batch | definition | publication | receipt | turn](record T) ([]byte, error) {
	data, err := json.MarshalIndent(record, "", " ")
	return append(data, '\n'), err
}

// putRecord stores one of Millrace's own small files, with permissions that let the table's readers read it too.
func putRecord[T batch | definition | publication | receipt](
	ctx context.Context, holder objectstore.Store, key string, record T, scratch string,
) error {
	data, err := encodeRecord(record)
	if err != nil {
		return err
	}
	local := scratch + "/record"
	if err := os.WriteFile(local, data, 0o644); err != nil {
		return err
	}
	_, err = holder.Move(ctx, key, local)
	return err
}
