package secret

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf16"

	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// Mask is what takes a secret's place.
const Mask = "[secret]"

// shortestInRows is the shortest secret that is looked for in rows. A shorter match is more likely a coincidence.
const shortestInRows = 8

// Hide keeps a value, such as a token that a secret was exchanged for, out of messages, and has
// Echoed look for it.
func (k *Keeper) Hide(value string) {
	k.HideInMessages(value)
	if len(value) >= shortestInRows {
		k.rows.add(value)
	}
}

// HideInMessages keeps a value out of messages, and each of its lines too.
func (k *Keeper) HideInMessages(value string) {
	k.messages.add(value)
	k.messages.add(strings.ToUpper(value))
	k.messages.add(strings.ToLower(value))
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortestInRows {
			k.messages.add(line)
		}
	}
}

// Message masks what is hidden, and what is left of it where a quoted value was cut short.
func (k *Keeper) Message(text string) string {
	text = k.messages.maskCut(k.messages.mask(text))
	for _, word := range k.words {
		text = maskWord(text, word)
	}
	return text
}

// Error masks err's text. If that changes it, the result wraps nothing, and is retryable if err is.
func (k *Keeper) Error(err error) error {
	if err == nil || k.Message(err.Error()) == err.Error() {
		return err
	}
	masked := errors.New(k.Message(err.Error()))
	if retryable.Is(err) {
		return retryable.Mark(masked)
	}
	return masked
}

// Echoed reports whether a source's data repeats a secret.
func (k *Keeper) Echoed(text string) bool { return k.rows.mask(text) != text }

// EchoedInRow is Echoed for a source's many rows, of which it passes over most at a glance.
func (k *Keeper) EchoedInRow(row []byte) bool { return k.rows.mayHold(row) && k.Echoed(string(row)) }

// CopyRows copies a source's data unchanged, and counts the lines that repeat a secret.
func (k *Keeper) CopyRows(out io.Writer, in io.Reader) (echoes int, err error) {
	lines := bufio.NewReaderSize(io.TeeReader(in, out), 1<<20)
	for err == nil || errors.Is(err, bufio.ErrBufferFull) {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if k.EchoedInRow(line) {
			echoes++
		}
	}
	if errors.Is(err, io.EOF) {
		return echoes, nil
	}
	return echoes, err
}

// EchoNotes tell a run's summary how many rows repeat a secret.
func EchoNotes(rows int) []string {
	if rows == 0 {
		return nil
	}
	return []string{
		fmt.Sprintf("the source repeats a secret in %d of its rows; leave it out with a sql step if the target's readers "+
			"may not see it", rows),
	}
}

// HideAll keeps all secrets out of messages, which may quote rows that repeat one. It leaves out those so short that
// a match could be a coincidence.
func (k *Keeper) HideAll() *Keeper {
	values := slices.Collect(maps.Values(k.values))
	if k.stored != nil {
		values = append(values, k.stored.SecretValues(k.task)...)
	}
	for _, value := range values {
		if len(value) >= shortestInRows {
			k.HideInMessages(value)
		}
	}
	return k
}

// masker masks values, also in the escaped and encoded forms in which other programs repeat them.
type masker struct {
	mutex        sync.Mutex
	added, forms map[string]bool
	replacer     *strings.Replacer
	ends         *formEnds
	sieve        *sieve
}

func (h *masker) mayHold(row []byte) bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.forms) == 0 {
		return false
	}
	if h.sieve == nil {
		h.sieve = newSieve(h.forms)
	}
	return h.sieve.mayHold(row)
}

func (h *masker) add(value string) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if strings.TrimSpace(value) == "" || h.added[value] {
		return
	}
	if h.forms == nil {
		h.added = map[string]bool{}
		h.forms = map[string]bool{}
	}
	h.added[value] = true
	h.replacer = nil
	h.ends = nil
	h.sieve = nil
	for _, once := range append(escaped(value), encoded(value)...) {
		for _, twice := range escaped(once) { // such as a link inside JSON
			h.forms[twice] = true
		}
	}
}

func (h *masker) mask(text string) string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.forms) == 0 {
		return text
	}
	if h.replacer == nil {
		var pairs []string
		for _, form := range slices.SortedFunc(maps.Keys(h.forms), func(a, b string) int {
			return cmp.Compare(len(b), len(a))
		}) {
			pairs = append(pairs, form, Mask)
		}
		h.replacer = strings.NewReplacer(append(pairs, Mask, Mask)...) // so that masking twice changes nothing
	}
	return h.replacer.Replace(text)
}

var (
	percentCode = regexp.MustCompile(`%[0-9A-F]{2}`)
	beyondASCII = regexp.MustCompile(`[^\x00-\x7f]`)
	otherHTML   = strings.NewReplacer("&#34;", "&quot;", "&#39;", "&#x27;")
	lenientJSON = strings.NewReplacer(`\u003c`, "<", `\u003e`, ">", `\u0026`, "&")
)

// escaped spells text as it is, and as it stands in URLs, JSON, HTML and quotes.
func escaped(text string) []string {
	query := url.QueryEscape(text)
	percent := strings.ReplaceAll(query, "+", "%20")
	marshalled, _ := json.Marshal(text)
	strict := unquoted(string(marshalled))
	lenient := lenientJSON.Replace(strict)
	ascii := beyondASCII.ReplaceAllStringFunc(lenient, unicodeEscape)
	return []string{
		text, query, percent, strings.ReplaceAll(percent, "%2F", "/"),
		percentCode.ReplaceAllStringFunc(query, strings.ToLower),
		url.PathEscape(text), (&url.URL{Path: text}).EscapedPath(),
		strict, lenient, ascii, strings.ReplaceAll(ascii, "/", `\/`), unquoted(strconv.Quote(text)),
		strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text), strings.ReplaceAll(text, `"`, `""`),
		html.EscapeString(text), otherHTML.Replace(html.EscapeString(text)),
	}
}

func unquoted(text string) string { return text[1 : len(text)-1] }

func unicodeEscape(character string) (escape string) {
	for _, unit := range utf16.Encode([]rune(character)) {
		escape += fmt.Sprintf(`\u%04x`, unit)
	}
	return escape
}

// encoded spells text in hexadecimal and in base64, alone or inside a longer text.
func encoded(text string) []string {
	digits := hex.EncodeToString([]byte(text))
	forms := []string{digits, strings.ToUpper(digits)}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(text)))
		for shift := range 3 {
			// The characters at either end also hold bits of the neighbours.
			whole := encoding.EncodeToString(append(make([]byte, shift), text...))
			if from, to := (shift*8+5)/6, (shift+len(text))*8/6; to-from >= shortestInRows {
				forms = append(forms, whole[from:to])
			}
		}
	}
	return forms
}
