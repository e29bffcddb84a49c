package workbook

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"io"
)

// element is an opening tag, or a closing one with the text before it.
type element struct {
	name    string
	closing bool
	attrs   []xml.Attr
	text    []byte
}

func (e *element) attr(name string) string {
	for i := range e.attrs {
		if e.attrs[i].Name.Local == name {
			return e.attrs[i].Value
		}
	}
	return ""
}

// tokenizer visits the elements of XML. Nearly all of a sheet is plain tags and text in ASCII, which it reads itself,
// several times as quickly as encoding/xml. Any other token it leaves to that package, which also finds every error.
type tokenizer struct {
	*bufio.Reader
	decoder *xml.Decoder
	visit   func(*element) error
	element element
	// last has the last two bytes that the decoder has taken.
	last [2]byte
	// pending says that the decoder holds the start of the next token, or the end of an element such as <c/>.
	pending bool
}

func newTokenizer(source io.Reader, visit func(*element) error) *tokenizer {
	t := &tokenizer{Reader: bufio.NewReaderSize(source, 64<<10), visit: visit}
	t.decoder = xml.NewDecoder(t)
	return t
}

// ReadByte is how the decoder reads.
func (t *tokenizer) ReadByte() (byte, error) {
	c, err := t.Reader.ReadByte()
	t.last = [2]byte{t.last[1], c}
	return c, err
}

func (t *tokenizer) open(name string, attrs []xml.Attr) error {
	t.element = element{name: name, attrs: attrs, text: t.element.text[:0]}
	return t.visit(&t.element)
}

func (t *tokenizer) close(name string) error {
	t.element.name = name
	t.element.closing = true
	err := t.visit(&t.element)
	t.element.text = t.element.text[:0]
	return err
}

// next reads the plain tokens that are buffered, and one other. It returns the error of a visit, or else that of
// reading, which is io.EOF at the end.
func (t *tokenizer) next() (visitErr, readErr error) {
	if !t.pending {
		if err := t.readPlainTokens(); err != nil {
			return err, nil
		}
	}
	token, err := t.decoder.RawToken()
	t.pending = false
	switch token := token.(type) {
	case xml.StartElement:
		t.pending = string(t.last[:]) == "/>"
		return t.open(token.Name.Local, token.Attr), nil
	case xml.CharData:
		t.pending = t.last[1] == '<'
		t.element.text = append(t.element.text, token...)
	case xml.EndElement:
		return t.close(token.Name.Local), nil
	}
	return nil, err
}

func (t *tokenizer) readPlainTokens() (err error) {
	window, _ := t.Peek(t.Buffered())
	at := 0
	for size := 1; size > 0 && err == nil && at+1 < len(window); at += size {
		rest := window[at:]
		switch {
		case rest[0] != '<':
			size = max(plainText(rest, '<'), 0)
			t.element.text = append(t.element.text, rest[:size]...)
		case rest[1] == '/':
			size, err = t.readClosingTag(rest)
		default:
			size, err = t.readOpeningTag(rest)
		}
	}
	_, _ = t.Discard(at) // They are buffered.
	return err
}

// plainText is the length of the printable ASCII before end, or -1 if anything else or an entity comes first.
func plainText(data []byte, end byte) int {
	for i, c := range data {
		if c == end {
			return i
		}
		if c < ' ' || c > '~' || c == '&' || c == '<' || c == '>' {
			break
		}
	}
	return -1
}

func wordSize(data []byte) (size int) {
	for size < len(data) && (data[size]|0x20-'a' < 26 || size > 0 && data[size]-'0' < 10) {
		size++
	}
	return size
}

// plainName reads a word, which may have another as its prefix. Its size is 0 if there is none.
func plainName(data []byte) (local string, size int) {
	start := 0
	size = wordSize(data)
	if size > 0 && size+1 < len(data) && data[size] == ':' && wordSize(data[size+1:]) > 0 {
		start = size + 1
		size = start + wordSize(data[start:])
	}
	return string(data[start:size]), size
}

// readClosingTag returns the size of the tag, or 0 if it is not plain and whole.
func (t *tokenizer) readClosingTag(data []byte) (size int, err error) {
	name, size := plainName(data[len("</"):])
	end := len("</") + size
	if size == 0 || end == len(data) || data[end] != '>' {
		return 0, nil
	}
	return end + 1, t.close(name)
}

// readOpeningTag returns the size of the tag, or 0 if it is not plain and whole.
func (t *tokenizer) readOpeningTag(data []byte) (size int, err error) {
	name, size := plainName(data[1:])
	if size == 0 {
		return 0, nil
	}
	attrs := t.element.attrs[:0]
	for rest := data[1+size:]; len(rest) > 1; {
		switch {
		case rest[0] == '>':
			return len(data) - len(rest) + 1, t.open(name, attrs)
		case rest[0] == '/' && rest[1] == '>':
			if err := t.open(name, attrs); err != nil {
				return 0, err
			}
			return len(data) - len(rest) + 2, t.close(name)
		case rest[0] != ' ':
			return 0, nil
		}
		key, size := plainName(rest[1:])
		value, quoted := bytes.CutPrefix(rest[1+size:], []byte(`="`))
		length := plainText(value, '"')
		if size == 0 || !quoted || length < 0 {
			return 0, nil
		}
		attrs = append(attrs, xml.Attr{Name: xml.Name{Local: key}, Value: string(value[:length])})
		rest = value[length+1:]
	}
	return 0, nil
}
