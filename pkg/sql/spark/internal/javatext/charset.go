package javatext

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

var charsets = map[string]encoding.Encoding{
	"utf-8": unicode.UTF8, "us-ascii": unicode.UTF8, "iso-8859-1": charmap.ISO8859_1,
	"utf-16":   unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	"utf-16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"utf-16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf-32":   utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM),
}

// ErrCharset marks the name of a charset that Spark does not take.
var ErrCharset = errors.New("none of US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE and UTF-32")

func charsetNamed(name string) (encoding.Encoding, error) {
	charset, known := charsets[strings.ToLower(name)]
	if !known {
		return nil, fmt.Errorf("the charset %.40q is %w", name, ErrCharset)
	}
	return charset, nil
}

// Encode fails on a character that the charset lacks.
func Encode(text, name string) ([]byte, error) {
	charset, err := charsetNamed(name)
	if err != nil || text == "" {
		return []byte{}, err
	}
	data, err := charset.NewEncoder().Bytes([]byte(text))
	if err != nil || strings.EqualFold(name, "us-ascii") && utf8.RuneCountInString(text) < len(text) {
		return nil, fmt.Errorf("%s cannot hold %.100q", name, text)
	}
	return data, nil
}

// Decode fails on bytes that are not text in the charset.
func Decode(data []byte, name string) (string, error) {
	charset, err := charsetNamed(name)
	if err != nil {
		return "", err
	}
	text, err := charset.NewDecoder().String(string(data))
	if err == nil && (strings.ContainsRune(text, utf8.RuneError) || strings.EqualFold(name, "us-ascii")) {
		// A decoder replaces what is malformed, so the text is right only if it encodes to the same bytes.
		if again, failure := Encode(text, name); failure != nil || !bytes.Equal(again, data) {
			err = encoding.ErrInvalidUTF8
		}
	}
	if err != nil {
		return "", fmt.Errorf("X'%.50X' is not %s", data, name)
	}
	return text, nil
}

// ValidUTF8 puts U+FFFD in place of each malformed sequence.
func ValidUTF8(data []byte) string {
	if utf8.Valid(data) {
		return string(data)
	}
	text, _ := unicode.UTF8.NewDecoder().Bytes(data) // it replaces, and never fails
	return string(text)
}

var (
	notBase64  = regexp.MustCompile(`[^A-Za-z0-9+/=]+`)
	base64Tail = [4]*regexp.Regexp{
		regexp.MustCompile(`^$`), nil, regexp.MustCompile(`^(?:==+)?$`), regexp.MustCompile(`^=*$`),
	}
)

// DecodeBase64 is Java's MIME decoder, which passes over other characters and needs no padding.
func DecodeBase64(text string) ([]byte, bool) {
	_, afterPadding, padded := strings.Cut(text, "=")
	text = notBase64.ReplaceAllString(text, "")
	digits, _, _ := strings.Cut(text, "=")
	if padded && len(digits)%4 == 2 && !strings.HasPrefix(afterPadding, "=") { // nothing may part the two signs
		return nil, false
	}
	if tail := base64Tail[len(digits)%4]; tail == nil || !tail.MatchString(text[len(digits):]) {
		return nil, false
	}
	data, err := base64.RawStdEncoding.DecodeString(digits)
	return data, err == nil
}
