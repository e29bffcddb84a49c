package objectstore

import (
	"context"
	"errors"
	"net/http"

	"github.com/minio/minio-go/v7"
)

// Rename copies and deletes, as S3 has no rename. A plain copy that has read its source can land at any later time,
// even after another process has done the same rename and the file has been deleted again. So the copy is a multipart
// upload, which can be called off. Once the source is gone, no new copy can begin, and those under way are aborted.
func (s s3Store) Rename(ctx context.Context, from, to string) error {
	copyErr := s.copyAsUpload(ctx, from, to)
	if copyErr != nil && !errors.Is(copyErr, ErrNotFound) {
		return copyErr
	}
	if copyErr == nil {
		if err := s.Delete(ctx, from); err != nil {
			return err
		}
	}
	if err := s.abortUploads(ctx, to); err != nil {
		return err
	}
	return copyErr
}

func (s s3Store) copyAsUpload(ctx context.Context, from, to string) error {
	const wholeFile = -1
	core := minio.Core{Client: s.client}
	upload, err := core.NewMultipartUpload(ctx, s.bucket, s.prefix+to, minio.PutObjectOptions{})
	if err != nil {
		return s.explain(to, err)
	}
	part, err := core.CopyObjectPart(ctx, s.bucket, s.prefix+from, s.bucket, s.prefix+to, upload, 1, 0, wholeFile, nil)
	if err == nil && part.ETag == "" { // S3 can report a failed copy with the status 200
		err = errors.New("the copy was not confirmed")
	}
	if err == nil {
		parts := []minio.CompletePart{part}
		_, err = core.CompleteMultipartUpload(ctx, s.bucket, s.prefix+to, upload, parts, minio.PutObjectOptions{})
	}
	if err == nil {
		return nil
	}
	// Another rename may have aborted the upload, of which servers tell in several ways.
	_ = core.AbortMultipartUpload(ctx, s.bucket, s.prefix+to, upload) // or else the next rename does
	if _, missing := s.Stat(ctx, from); errors.Is(missing, ErrNotFound) {
		return missing
	}
	if minio.ToErrorResponse(err).Code == minio.NoSuchUpload {
		err = errors.New("the copy was aborted")
	}
	return s.explain(from, err)
}

// abortUploads ends the unfinished uploads to one key. An account without the rights for that can still rename.
func (s s3Store) abortUploads(ctx context.Context, key string) error {
	core := minio.Core{Client: s.client}
	const mostUploads = 1000
	found, err := core.ListMultipartUploads(ctx, s.bucket, s.prefix+key, "", "", "", mostUploads)
	for _, upload := range found.Uploads {
		if err == nil && upload.Key == s.prefix+key {
			err = core.AbortMultipartUpload(ctx, s.bucket, upload.Key, upload.UploadID)
		}
		if minio.ToErrorResponse(err).Code == minio.NoSuchUpload {
			err = nil
		}
	}
	if minio.ToErrorResponse(err).StatusCode == http.StatusForbidden {
		return nil
	}
	return s.explain(key, err)
}
