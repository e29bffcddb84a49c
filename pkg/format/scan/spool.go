package scan

import (
	"context"
	"os"

	"github.com/millrace-etl/millrace/contracts"
)

// spool is a scratch file that is created by the first write.
type spool struct {
	file *os.File
	size int64
}

func (s *spool) write(dir string, data []byte) (err error) {
	if len(data) == 0 {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp(dir, "rows-"); err != nil {
			return err
		}
	}
	s.size += int64(len(data))
	_, err = s.file.Write(data)
	return err
}

// keep hands the file over, and leaves the spool empty.
func (s *spool) keep(ctx context.Context, request *Request) (contracts.Object, error) {
	file := s.file
	*s = spool{}
	if err := file.Close(); err != nil {
		return contracts.Object{}, err
	}
	return request.Keep(ctx, file.Name())
}

// discard removes a file that was not kept.
func (s *spool) discard() {
	if s.file != nil {
		_, _ = s.file.Close(), os.Remove(s.file.Name())
	}
}
