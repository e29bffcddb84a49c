package connect

import (
	"context"
	"crypto/subtle"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/tap"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// tokenTimeout bounds the check of a token, during which its connection carries nothing else.
const tokenTimeout = 5 * time.Second

// Authenticator returns the caller that a token stands for. The token is "" if the client gave none.
type Authenticator func(ctx context.Context, token string) (contracts.Caller, error)

// OnlyToken admits the one token.
func OnlyToken(token string) Authenticator {
	return func(_ context.Context, given string) (contracts.Caller, error) {
		if given == "" || subtle.ConstantTimeCompare([]byte(given), []byte(token)) != 1 {
			return contracts.Caller{}, errors.New("the token is wrong")
		}
		return contracts.Caller{Role: contracts.Editor}, nil
	}
}

// authorize adds a call's caller to its context. A session can query every connection, which a viewer may not.
//
// It goes by the headers, so a client without a token cannot make the server take in a large request. Each call's token
// is checked anew, so one that is revoked stops working at once.
func (authenticate Authenticator) authorize(ctx context.Context, call *tap.Info) (context.Context, error) {
	token := ""
	if given := call.Header.Get("authorization"); len(given) == 1 {
		token = strings.TrimPrefix(given[0], "Bearer ")
	}
	checking, cancel := context.WithTimeout(ctx, tokenTimeout)
	defer cancel()
	caller, err := authenticate(checking, token)
	switch {
	case retryable.Is(err) || errors.Is(err, context.DeadlineExceeded):
		return nil, status.Error(codes.Unavailable, "the token cannot be checked now, as the server cannot reach NATS")
	case err != nil:
		return nil, status.Error(codes.Unauthenticated, "this server needs a valid token; add /;token=… to its address")
	case !caller.Role.Covers(contracts.Editor):
		return nil, status.Errorf(codes.PermissionDenied, "a Spark Connect session needs the role editor, and %s is a %s",
			caller.Name, caller.Role)
	default:
		return api.WithCaller(ctx, caller), nil
	}
}
