package secret_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/secret"
)

func keeping(value string) *secret.Keeper {
	return secret.FromEnvironment([]string{"MILLRACE_SECRET_KEY=" + value}).HideAll()
}

func TestASecretIsMaskedWhereverAValueIsCut(t *testing.T) {
	for _, value := range []string{"7f3a9c1e-55d2-4b8a-9e07-c4d1f6a2b3e8", "correct horse does battery", "pä\"ßwörd/1234+ünd=mehr"} {
		keeper := keeping(value)
		letters := []rune(value)
		padding := strings.Repeat("~", 60)
		for length := 3; length < len(letters); length++ {
			beginning := padding + string(letters[:length])
			ending := string(letters[len(letters)-length:]) + padding
			cases := map[string]string{
				fmt.Sprintf("the value %q does not fit", beginning): `the value "` + padding + `[secret]" does not fit`,
				beginning + "…":     padding + "[secret]…",
				beginning + "...":   padding + "[secret]...",
				"start … " + ending: "start … [secret]" + padding,
			}
			if length >= 12 {
				cases[beginning+"; remove it"] = padding + "[secret]; remove it"
				cases[ending] = "[secret]" + padding
			}
			for text, want := range cases {
				got := keeper.Message(text)
				// A quote or a space beside the cut may be taken for the secret's own.
				plain := strings.NewReplacer(`"`, "", " ", "")
				if plain.Replace(got) != plain.Replace(want) || keeper.Message(got) != got {
					t.Errorf("%s\n got %s\nwant %s", text, got, want)
				}
			}
		}
	}
}

func TestOrdinaryTextThatBeginsLikeASecretStays(t *testing.T) {
	for value, text := range map[string]string{
		"millrace-secret-1":                   "use `millrace runs retry`, or the user millrace",
		"database123":                         `step "load" has no column "data"; did you mean "dat"?`,
		"https://hooks.example.com/T0/s3cr3t": "GET https://hooks.example.com/other failed",
	} {
		if got := keeping(value).Message(text); got != text {
			t.Errorf("got %s", got)
		}
	}
}

func TestNoCharacterOfASecretStandsBesideACut(t *testing.T) {
	const value = "Zq7plantedSecret"
	keeper := keeping(value)
	for length := 1; length <= len(value); length++ {
		for _, text := range []string{"~~" + value[:length] + "…~~", "~~…" + value[len(value)-length:] + "~~"} {
			got := keeper.Message(text)
			if strings.ReplaceAll(got, secret.Mask, "") != "~~…~~" || keeper.Message(got) != got {
				t.Errorf("%s became %s", text, got)
			}
		}
	}
}
