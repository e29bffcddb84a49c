package objectstore

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
)

// UploadCleaner is a store in which a killed process can leave an unfinished upload, which no listing shows.
type UploadCleaner interface {
	// DropUnfinished removes the unfinished uploads under folder + "/" that began before the given time.
	DropUnfinished(ctx context.Context, folder string, before time.Time) error
}

// DropUnfinished implements UploadCleaner.
func (s s3Store) DropUnfinished(ctx context.Context, folder string, before time.Time) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for upload := range s.client.ListIncompleteUploads(ctx, s.bucket, s.prefix+folder+"/", true) {
		err := upload.Err
		if err == nil && upload.Initiated.Before(before) {
			err = minio.Core{Client: s.client}.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		if err != nil {
			return s.explain(folder, err)
		}
	}
	return nil
}

// DropUnfinished implements UploadCleaner.
func (f Folder) DropUnfinished(_ context.Context, folder string, before time.Time) error {
	root, err := f.locate(folder)
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, item fs.DirEntry, err error) error {
		if err == nil && strings.HasPrefix(item.Name(), partialPrefix) {
			var info fs.FileInfo
			info, err = item.Info()
			if err == nil && info.ModTime().Before(before) {
				err = os.Remove(path)
			}
		}
		if isMissing(err) {
			return nil
		}
		return err
	})
}
