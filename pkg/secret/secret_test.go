package secret_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/secret"
)

func TestResolve(t *testing.T) {
	keeper := secret.FromEnvironment([]string{"MILLRACE_SECRET_API_KEY=a=b\n", "MILLRACE_SECRET_EMPTY=", "MILLRACE_SECRET_ODD=" + secret.Reference("api_key")})
	for text, want := range map[string]string{
		"<" + secret.Reference("Api-Key") + ">": "<a=b>",
		"${secrets.api_key}":                    "${secrets.api_key}",
		secret.Reference("odd"):                 secret.Reference("api_key"),
		secret.Reference("api_kye"): "unknown secret \"api_kye\"; store it with `millrace secret set`, " +
			`or set MILLRACE_SECRET_API_KYE where the workers run, or did you mean "api_key"?`,
		secret.Reference("empty"): `the secret "empty" is empty; give MILLRACE_SECRET_EMPTY a value where the workers run`,
	} {
		got, err := keeper.Resolve(text, secret.Verbatim)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", text, got, want)
		}
	}
}

func TestNoEncodingOfASecretSurvives(t *testing.T) {
	asJSON := func(text string) string {
		encoded, _ := json.Marshal(text)
		return string(encoded)
	}
	escapes := []func(string) string{strings.Clone, url.QueryEscape, url.PathEscape, html.EscapeString, strconv.Quote, asJSON}
	rapid.Check(t, func(t *rapid.T) {
		value := "Zq7" + rapid.StringOf(rapid.RuneFrom([]rune(`aB9 /+=&?"'\<é😀%`))).Draw(t, "middle") + "Wx4Kp"
		echo := rapid.SampledFrom(escapes).Draw(t, "inner")("key=" + value + "&a")
		echo = rapid.SampledFrom(escapes[:3]).Draw(t, "outer")(echo)
		keeper := secret.FromEnvironment(nil)
		keeper.Hide(value)
		for offset := range 40 {
			if row := strings.Repeat(".", offset) + echo; !keeper.EchoedInRow([]byte(row)) {
				t.Errorf("the secret was not noticed in %q", row)
			}
		}
		if got := keeper.Message(echo); strings.Contains(got, "Zq7") || strings.Contains(got, "Wx4Kp") || !strings.Contains(got, "key") || !keeper.Echoed(echo) {
			t.Fatalf("%q became %q", echo, got)
		}
		before := rapid.StringN(0, 5, -1).Draw(t, "before")
		for _, encode := range []func([]byte) string{base64.StdEncoding.EncodeToString, base64.RawURLEncoding.EncodeToString, hex.EncodeToString} {
			if got := keeper.Message(encode([]byte(before + value + "!"))); !strings.Contains(got, secret.Mask) {
				t.Fatalf("%q holds the secret", got)
			}
		}
	})
}

func TestErrorKeepsOnlyWhetherItIsRetryable(t *testing.T) {
	keeper := secret.FromEnvironment(nil)
	cause := errors.New("bad key sec")
	keeper.Hide("sec")
	err := keeper.Error(keeper.Error(retryable.Mark(fmt.Errorf("call: %w", cause))))
	if err.Error() != "call: bad key [secret]" || !retryable.Is(err) || errors.Is(err, cause) || retryable.Is(keeper.Error(cause)) {
		t.Errorf("got %v", err)
	}
}

func TestRowsStayExactAndThoseWithLongSecretsAreCounted(t *testing.T) {
	keeper := secret.FromEnvironment([]string{"MILLRACE_SECRET_USER=ada@example.org"})
	keeper.Hide("short")
	keeper.Hide("long-enough")
	if _, err := keeper.ResolveName(secret.Reference("user")); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	const rows = "short,ada@example.org,LONG-ENOUGH\nx,long-enough"
	if echoes, err := keeper.CopyRows(&out, iotest.OneByteReader(strings.NewReader(rows))); err != nil || echoes != 1 || out.String() != rows {
		t.Errorf("got %q, %d, %v", out.String(), echoes, err)
	}
}

func TestAJobsShortSecretsAreMaskedWhereTheyStandAlone(t *testing.T) {
	keeper := secret.FromEnvironment([]string{"MILLRACE_SECRET_PIN=42", "MILLRACE_SECRET_WORD=secret", "MILLRACE_SECRET_OTHER=int"})
	keeper.HideFor(contracts.Job{
		Steps: []contracts.Step{{}, {Read: &contracts.Read{Command: []string{secret.Reference("pin"), secret.Reference("word"), secret.Reference("unset")}}}},
	})
	const want = `'[secret]' [secret] [secret] is no int: 1428, 4242, pin%3D[secret]&\n[secret]`
	if got := keeper.Message(`'42' 42 secret is no int: 1428, 4242, pin%3D42&\n42`); got != want || keeper.Message(got) != want {
		t.Errorf("got %s", got)
	}
}
