package workbook

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func elementsOf(source io.Reader) (printed string) {
	t := newTokenizer(source, func(e *element) error {
		printed += fmt.Sprintf("%s %t %q", e.name, e.closing, e.text)
		for i := 0; i < len(e.attrs) && !e.closing; i++ {
			printed += fmt.Sprintf(" %s=%q", e.attrs[i].Name.Local, e.attrs[i].Value)
		}
		printed += "\n"
		return nil
	})
	for {
		if _, err := t.next(); err != nil {
			return printed + err.Error()
		}
	}
}

// With one byte buffered at a time, encoding/xml reads every token.
func FuzzPlainTokensAreReadAsEncodingXMLDoes(f *testing.F) {
	for _, seed := range []string{
		`<?xml?><x:row r="1" x14:dy="0.25"><c r="A1" t="s"><v>12</v></c><c/><c s="1"/><t>a &amp; b</t><t>é</t><c r='B'/>1</x:row>`,
		"<a><b c=\"&lt;\"/><d /><![CDATA[<e>]]>x<!-- f --><g>\r\n]]></g>", `<a><b:c:d><1>`, `<a><b c="<">`, `<a>b</a ><c d></c>`, `<a><b_c d.e="">f<`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got := elementsOf(strings.NewReader(text))
		if want := elementsOf(iotest.OneByteReader(strings.NewReader(text))); got != want {
			t.Fatalf("got %s\nwant %s", got, want)
		}
	})
}
