package objectstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/millrace-etl/millrace/pkg/platform/netguard"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	// streamPartSize is the buffer of a streamed upload; all of S3's parts then hold 156 GiB.
	streamPartSize = 16 << 20
	maxParts       = 10_000
	// streamParts is how many parts are sent at once.
	streamParts = 3
)

type s3Store struct {
	client         *minio.Client
	bucket, prefix string
	keys           *credentials.Credentials
	machine        *machineKeys // nil if the URL has a key
}

func openS3(location *url.URL) (Store, error) {
	query := location.Query()
	address := cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"),
		"https://s3.amazonaws.com")
	endpoint, err := url.Parse(address)
	if err != nil || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the S3 endpoint must be a URL such as http://host:9000")
	}
	machine := newMachineKeys()
	keys := credentials.New(machine)
	transport, err := minio.DefaultTransport(endpoint.Scheme == "https")
	if err != nil {
		return nil, err
	}
	// Only a URL with a key gets the guard. Without one, the client must reach the machine's metadata service.
	if location.User != nil {
		transport.DialContext = netguard.Transport().DialContext
		secret, _ := location.User.Password()
		keys = credentials.NewStaticV4(location.User.Username(), secret, "")
		machine = nil
	}
	if err := limitSilence(transport, query); err != nil {
		return nil, err
	}
	client, err := minio.New(endpoint.Host, &minio.Options{
		Creds:      keys,
		Transport:  transport,
		Secure:     endpoint.Scheme == "https",
		Region:     cmp.Or(query.Get("region"), os.Getenv("AWS_REGION")),
		MaxRetries: 3, // tasks have retries of their own
	})
	if err != nil {
		return nil, err
	}
	prefix := strings.Trim(location.Path, "/")
	if prefix != "" {
		prefix += "/"
	}
	return s3Store{client: client, bucket: location.Host, prefix: prefix, keys: keys, machine: machine}, nil
}

// explain names the likely cause of an S3 error, and marks the retryable ones.
func (s s3Store) explain(key string, err error) error {
	if err == nil {
		return nil
	}
	where := "s3://" + s.bucket + "/" + s.prefix + key
	reply := minio.ToErrorResponse(err)
	switch {
	case reply.Code == minio.NoSuchKey:
		return fmt.Errorf("%s: %w", where, ErrNotFound)
	case reply.StatusCode == http.StatusPreconditionFailed:
		return fmt.Errorf("%s: %w", where, ErrChanged)
	case reply.Code == minio.NoSuchBucket:
		return fmt.Errorf("%s: the bucket %q does not exist; create it or correct the URL", where, s.bucket)
	case reply.StatusCode == http.StatusForbidden:
		return s.explainRefusal(fmt.Errorf("%s: %w", where, err))
	case errors.Is(err, errCredentials):
		return retryable.Mark(fmt.Errorf("%s: %w; check the service that hands them out", where, err))
	case reply.Code == "ExpiredToken" && s.machine != nil:
		s.keys.Expire()
		return retryable.Mark(fmt.Errorf("%s: the AWS credentials have expired: %w", where, err))
	case errors.Is(err, netguard.ErrRefused):
		return fmt.Errorf("%s: %w", where, err)
	case reply.StatusCode == 0:
		return retryable.Mark(fmt.Errorf("%s: %w; check that the endpoint is up and its scheme is right", where, err))
	case reply.StatusCode >= 500, reply.StatusCode == http.StatusTooManyRequests:
		return retryable.Mark(fmt.Errorf("%s: %w", where, err))
	default:
		return fmt.Errorf("%s: %w", where, err)
	}
}

// explainRefusal blames the key only if the request had one.
func (s s3Store) explainRefusal(err error) error {
	unsigned, cause := s.machine.wentUnsigned()
	const remedy = "give the URL a key, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or give the machine a role"
	switch {
	case !unsigned:
		return fmt.Errorf("%w; check the access key, its secret and its rights", err)
	case cause == nil:
		return fmt.Errorf("%w; there are no AWS credentials, so %s", err, remedy)
	default:
		return retryable.Mark(fmt.Errorf("%w; there are no AWS credentials, and the metadata service gave none (%w), so %s",
			err, cause, remedy))
	}
}

// truncationGuard turns an early end and io.ErrUnexpectedEOF into an error of its own, because minio-go would take
// either for the end of a whole file.
type truncationGuard struct {
	io.Reader
	due int64 // the bytes still expected, or less than 0 if that is not known
}

func (r *truncationGuard) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	r.due -= int64(n)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) && r.due > 0 {
		err = errors.New("the upload was cut short")
	}
	return n, err
}

func (s s3Store) Put(ctx context.Context, key string, r io.Reader, size int64) (Entry, error) {
	var options minio.PutObjectOptions
	if size < 0 {
		options.PartSize = streamPartSize
	}
	if _, seekable := r.(io.Seeker); !seekable {
		r = &truncationGuard{Reader: r, due: size}
		if size > streamParts*streamPartSize && size < maxParts*streamPartSize {
			// minio-go sends a stream's parts side by side only if it is not told the size.
			size = -1
			options.PartSize = streamPartSize
			options.ConcurrentStreamParts = true
			options.NumThreads = streamParts
		}
	}
	info, err := s.client.PutObject(ctx, s.bucket, s.prefix+key, r, size, options)
	return Entry{Key: key, Size: info.Size, Version: info.ETag, Modified: info.LastModified}, s.explain(key, err)
}

func (s s3Store) Move(ctx context.Context, key, path string) (Entry, error) {
	defer os.Remove(path)
	info, err := s.client.FPutObject(ctx, s.bucket, s.prefix+key, path, minio.PutObjectOptions{})
	return Entry{Key: key, Size: info.Size, Version: info.ETag, Modified: info.LastModified}, s.explain(key, err)
}

func (s s3Store) entry(info minio.ObjectInfo) Entry {
	return Entry{
		Key: strings.TrimPrefix(info.Key, s.prefix), Size: info.Size, Version: info.ETag, Modified: info.LastModified,
	}
}

func (s s3Store) Stat(ctx context.Context, key string) (Entry, error) {
	info, err := s.client.StatObject(ctx, s.bucket, s.prefix+key, minio.StatObjectOptions{})
	return s.entry(info), s.explain(key, err)
}

func (s s3Store) Open(ctx context.Context, entry Entry, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return http.NoBody, nil
	}
	var options minio.GetObjectOptions
	if err := options.SetRange(offset, offset+length-1); err != nil {
		return nil, err
	}
	if entry.Version != AnyVersion {
		if err := options.SetMatchETag(entry.Version); err != nil {
			return nil, err
		}
	}
	body, _, _, err := minio.Core{Client: s.client}.GetObject(ctx, s.bucket, s.prefix+entry.Key, options)
	if err != nil {
		return nil, s.explain(entry.Key, err)
	}
	return s3Body{ReadCloser: body, key: entry.Key}, nil
}

type s3Body struct {
	io.ReadCloser
	key string
}

func (b s3Body) Read(buffer []byte) (int, error) {
	n, err := b.ReadCloser.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		// Not wrapped: a decoder would take io.ErrUnexpectedEOF for a damaged file.
		err = retryable.Mark(fmt.Errorf("download %s: %s", b.key, err.Error()))
	}
	return n, err
}

func (s3Store) Path(Entry) string { return "" }

func (s s3Store) List(ctx context.Context, folder string, depth int) ([]Entry, error) {
	return s.list(ctx, folder, depth, "")
}

func (s s3Store) list(ctx context.Context, folder string, depth int, startAfter string) ([]Entry, error) {
	var entries []Entry
	options := minio.ListObjectsOptions{Prefix: s.prefix + folder, Recursive: depth > 1, StartAfter: startAfter}
	for info := range s.client.ListObjectsIter(ctx, s.bucket, options) {
		if info.Err != nil {
			return nil, s.explain(folder, info.Err)
		}
		isFolder := strings.HasSuffix(info.Key, "/") // consoles mark folders with empty objects
		if !isFolder && strings.Count(strings.TrimPrefix(info.Key, s.prefix+folder), "/") < depth {
			entries = append(entries, s.entry(info))
		}
	}
	return entries, ctx.Err() // a cancelled listing ends like a whole one
}

func (s s3Store) Subfolders(ctx context.Context, folder string) (names []string, err error) {
	for info := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: s.prefix + folder}) {
		if info.Err != nil {
			return nil, s.explain(folder, info.Err)
		}
		if name, isFolder := strings.CutSuffix(strings.TrimPrefix(info.Key, s.prefix+folder), "/"); isFolder {
			names = append(names, name)
		}
	}
	return names, ctx.Err()
}

func (s s3Store) Delete(ctx context.Context, key string) error {
	return s.explain(key, s.client.RemoveObject(ctx, s.bucket, s.prefix+key, minio.RemoveObjectOptions{}))
}

func (s s3Store) DeleteFolder(ctx context.Context, folder string) error {
	entries, err := s.List(ctx, folder+"/", AnyDepth)
	if err != nil {
		return err
	}
	toDelete := make(chan minio.ObjectInfo, len(entries))
	for _, entry := range entries {
		toDelete <- minio.ObjectInfo{Key: s.prefix + entry.Key}
	}
	close(toDelete)
	for failure := range s.client.RemoveObjects(ctx, s.bucket, toDelete, minio.RemoveObjectsOptions{}) {
		err = cmp.Or(err, failure.Err)
	}
	return cmp.Or(s.explain(folder, err), ctx.Err())
}

func (s s3Store) Ping(ctx context.Context) (string, error) {
	_, err := s.List(ctx, "millrace-ping/", 1)
	return "an S3 bucket", err
}
