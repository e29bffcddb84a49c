package scan

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/parquetfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Footer is what a Parquet file says of itself.
type Footer struct {
	Schema contracts.Schema
	Rows   int64
}

// ReadFooter describes a Parquet file without fetching its rows. scratch is the session's.
func ReadFooter(
	ctx context.Context, session *duck.Session, objects objectstore.Objects, file File, scratch string,
) (Footer, error) {
	sparse, err := os.CreateTemp(scratch, "footer-")
	if err != nil {
		return Footer{}, err
	}
	defer func() { _ = os.Remove(sparse.Name()) }()
	var described parquetfile.File
	err = errors.Join(copyFooter(ctx, objects, file.Object, sparse), sparse.Close())
	if err == nil {
		described, err = parquetfile.Describe(ctx, session, sparse.Name(), nil)
	}
	if err != nil {
		return Footer{}, inFile(file.Name, err)
	}
	return Footer{Schema: described.Schema, Rows: described.Rows}, nil
}

// copyFooter writes the object's footer at its original offset in a sparse file.
func copyFooter(ctx context.Context, objects objectstore.Objects, object contracts.Object, to *os.File) error {
	copyEnd := func(length int64) error {
		offset := max(object.Size-length, 0)
		end, err := objects.Open(ctx, object, offset, object.Size-offset)
		if err != nil {
			return err
		}
		_, err = io.Copy(io.NewOffsetWriter(to, offset), end)
		return errors.Join(err, end.Close())
	}
	var trailer [8]byte // the footer's length, then the format's mark
	if err := copyEnd(int64(len(trailer))); err != nil {
		return err
	}
	if _, err := to.ReadAt(trailer[:], object.Size-int64(len(trailer))); err != nil || string(trailer[4:]) != "PAR1" {
		return errors.New("it is not a whole Parquet file; replace or remove it")
	}
	return copyEnd(int64(binary.LittleEndian.Uint32(trailer[:])) + int64(len(trailer)))
}
