package objectstore

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	// renewalPause is how long keys that are still valid are used after their renewal has failed.
	renewalPause = 10 * time.Second
	// unsignedMemory is how long after an unsigned request a refusal is put down to that.
	unsignedMemory = time.Minute
)

// errCredentials marks a request that was not sent, because the machine's credentials could not be had.
var errCredentials = errors.New("cannot get or renew the AWS credentials")

// machineKeys provides the keys of a URL that has none: those of AWS's variables, its credentials file or the
// machine's role. It takes the place of minio-go's chain, which hides a source's failure and goes on unsigned.
type machineKeys struct {
	local []credentials.Provider
	role  credentials.Provider // nil if the metadata service is disabled
	// roleNamed says that the environment names a role, so that going without it would be wrong.
	roleNamed bool

	mutex     sync.Mutex
	source    credentials.Provider // the one that has given keys, which is the only one asked from then on
	keys      credentials.Value
	renewalAt time.Time // after a failure
	unsigned  time.Time // when a request last went without keys, because the metadata service failed
	cause     error     // of that failure
}

func newMachineKeys() *machineKeys {
	roleVariables := []string{
		"AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI",
	}
	m := &machineKeys{
		local:     []credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}},
		roleNamed: slices.ContainsFunc(roleVariables, func(name string) bool { return os.Getenv(name) != "" }),
	}
	switch {
	case m.roleNamed:
		m.role = &credentials.IAM{}
	case !strings.EqualFold(os.Getenv("AWS_EC2_METADATA_DISABLED"), "true"):
		m.role = &credentials.IAM{Endpoint: strings.TrimSuffix(os.Getenv("AWS_EC2_METADATA_SERVICE_ENDPOINT"), "/")}
	}
	return m
}

// Retrieve implements credentials.Provider.
func (m *machineKeys) Retrieve() (credentials.Value, error) { return m.RetrieveWithCredContext(nil) }

// RetrieveWithCredContext implements credentials.Provider.
func (m *machineKeys) RetrieveWithCredContext(request *credentials.CredContext) (credentials.Value, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.source == nil {
		return m.findSource(request)
	}
	err := m.take(m.source, request)
	if err == nil {
		return m.keys, nil
	}
	// A renewal begins well before the keys expire.
	m.renewalAt = time.Now().Add(renewalPause)
	if m.keys.Expiration.IsZero() || m.keys.Expiration.After(m.renewalAt) {
		return m.keys, nil
	}
	m.renewalAt = time.Time{}
	return credentials.Value{}, fmt.Errorf("%w: %w", errCredentials, err)
}

// findSource takes the first source that has keys. With none, requests go unsigned, as a public bucket allows.
func (m *machineKeys) findSource(request *credentials.CredContext) (credentials.Value, error) {
	for _, source := range m.local {
		if m.take(source, request) == nil { // Its error could quote a line of the credentials file.
			return m.keys, nil
		}
	}
	if m.role != nil {
		m.cause = m.take(m.role, request)
		switch {
		case m.cause == nil:
			return m.keys, nil
		case m.roleNamed:
			return credentials.Value{}, fmt.Errorf("%w: %w", errCredentials, m.cause)
		}
	}
	m.unsigned = time.Now()
	return credentials.Value{SignerType: credentials.SignatureAnonymous}, nil
}

func (m *machineKeys) take(source credentials.Provider, request *credentials.CredContext) error {
	keys, err := source.RetrieveWithCredContext(request)
	if err != nil || keys.AccessKeyID == "" {
		return cmp.Or(err, errors.New("their source gave no access key"))
	}
	m.source = source
	m.keys = keys
	return nil
}

// IsExpired implements credentials.Provider.
func (m *machineKeys) IsExpired() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.source == nil || m.source.IsExpired() && time.Now().After(m.renewalAt)
}

// wentUnsigned reports whether a recent request had no keys, and how the metadata service failed if it was asked. It
// is false of a nil machineKeys.
func (m *machineKeys) wentUnsigned() (unsigned bool, cause error) {
	if m == nil {
		return false, nil
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return time.Since(m.unsigned) < unsignedMemory, m.cause
}
