package hive

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// send makes the call for a request, unless another attempt has taken over or the journal forbids it. The request does
// not leave a process that was paused in between. The folders are the locations of what it creates.
func (s *session) send(ctx context.Context, r request, call func() error, folders ...string) error {
	sendBy := time.Now().Add(sendWithin)
	if err := catalog.Confirm(ctx); err != nil {
		return err
	}
	made := s.makeFolders(folders)
	leave, err := s.enter(ctx, r)
	if err == nil {
		s.sendBy = sendBy
		err = call()
		if s.broken != nil && !errors.Is(s.broken, errStale) {
			s.unanswered = true
			return err // Nobody knows what became of it.
		}
	}
	leave()
	// What a rival has just created relies on the folders.
	if err != nil && !errors.As(err, new(*hms.AlreadyExistsException)) {
		for _, folder := range slices.Backward(made) {
			_ = os.Remove(folder) // One that has got files stays.
		}
	}
	return err
}

// makeFolders makes those of the locations that are folders of this machine, and returns all that it made. The
// metastore would take far longer, since Hadoop starts several processes for each. It makes any that this cannot.
func (s *session) makeFolders(locations []string) (made []string) {
	if s.reacher == nil {
		return nil
	}
	reach := s.reacher()
	for _, location := range locations {
		place, err := reach(location)
		if err != nil {
			continue
		}
		if folder := place.Store.Path(objectstore.Entry{Key: place.Key}); folder != "" {
			made = append(made, makeLikeParent(folder)...)
		}
	}
	return made
}

// makeLikeParent gives each folder that it makes its parent's permissions, as the metastore does.
func makeLikeParent(folder string) (made []string) {
	if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	made = makeLikeParent(filepath.Dir(folder))
	parent, err := os.Stat(filepath.Dir(folder))
	if err != nil || os.Mkdir(folder, parent.Mode()) != nil {
		return made
	}
	_ = os.Chmod(folder, parent.Mode()) // The umask has taken some away.
	return append(made, folder)
}

// stateOf returns a text that changes when a subject does, or "" if it is missing.
func (s *session) stateOf(ctx context.Context, of subject) (string, error) {
	const database, table, partition = 1, 2, 3
	names := strings.SplitN(string(of), "/", partition)
	var state string
	var err error
	switch len(names) {
	case database:
		var stored contracts.CatalogDatabase
		stored, err = s.Database(ctx, names[0])
		state = digestOf(stored)
	case table:
		var stored *hms.Table
		stored, err = s.fetchTable(ctx, contracts.TableName{Database: names[0], Name: names[1]})
		if stored != nil {
			state = digestOf(stored.Parameters)
		}
	default:
		var stored []*hms.Partition
		stored, err = s.client.GetPartitionsByNames(ctx, names[0], names[1], names[2:])
		if len(stored) > 0 {
			state = partitionState(stored[0])
		}
	}
	if errors.Is(err, catalog.ErrNoDatabase) || isMissing(err) {
		return "", nil
	}
	return state, err
}

func partitionState(stored *hms.Partition) string {
	return string(partitionEffect(stored)) + digestOf(stored.Parameters)
}

// partitionEffect is that of altering a partition into this one. It leaves out the statistics.
func partitionEffect(altered *hms.Partition) effect {
	storage := completeStorage(altered.Sd)
	return effect(digestOf(contracts.CatalogPartition{
		Location: catalog.Normalise(storage.Location), Storage: new(hiveStorageOf(storage)),
	}))
}

// tableEffect is the same for a table.
func tableEffect(altered *hms.Table) effect {
	return effect(digestOf(decodeTable(altered)) + altered.Parameters[scatteredKey] + altered.Parameters[metadataKey])
}

func digestOf[T contracts.CatalogDatabase | contracts.CatalogTable | contracts.CatalogPartition | map[string]string](
	value T,
) string {
	text, _ := json.Marshal(value) // These types always have a JSON form.
	return fmt.Sprintf("%.12x", sha256.Sum256(text))
}
