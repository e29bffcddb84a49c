// Package javatext treats text and numbers as Spark and the Java library under it do.
package javatext

import (
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

// Length counts UTF-16 units, as Java does.
func Length(text string) int {
	n := 0
	for _, r := range text {
		n += utf16.RuneLen(r)
	}
	return n
}

// Upper uses Unicode's full mapping, in which ß becomes SS.
func Upper(text string) string { return cases.Upper(language.Und).String(text) }

// Lower uses Unicode's full mapping, in which Σ at the end of a word becomes ς.
func Lower(text string) string { return cases.Lower(language.Und).String(text) }

// Capitalise puts the first character after each space in title case, and the rest in lower case.
func Capitalise(text string) string {
	title := cases.Title(language.Und)
	lower := cases.Lower(language.Und)
	words := strings.Split(text, " ")
	for i, word := range words {
		_, size := utf8.DecodeRuneInString(word)
		first := word[:size]
		words[i] = title.String(first) + lower.String(word)[len(lower.String(first)):]
	}
	return strings.Join(words, " ")
}

// Mask replaces each class of character. An empty replacement keeps that class.
func Mask(text, upper, lower, digit, other string) string {
	var masked strings.Builder
	for _, r := range text {
		mask := other
		switch {
		case utf16.RuneLen(r) == 2: // Spark sees two halves, neither a letter
			mask = other + other
		case unicode.IsUpper(r):
			mask = upper
		case unicode.IsLower(r):
			mask = lower
		case unicode.IsDigit(r):
			mask = digit
		}
		if mask == "" {
			mask = string(r)
		}
		masked.WriteString(mask)
	}
	return masked.String()
}

// Soundex gives the four-character code, or the text itself if it does not start with an ASCII letter.
func Soundex(text string) string {
	const codes, vowel, silent = "01230127022455012623017202", '0', '7'
	codeOf := func(b byte) (byte, bool) {
		b &^= 'a' - 'A'
		if b < 'A' || b > 'Z' {
			return vowel, false
		}
		return codes[b-'A'], true
	}
	if text == "" {
		return text
	}
	last, isLetter := codeOf(text[0])
	if !isLetter {
		return text
	}
	result := strings.ToUpper(text[:1])
	for i := 1; i < len(text) && len(result) < 4; i++ {
		code, _ := codeOf(text[i])
		if code == silent {
			continue
		}
		if code != vowel && code != last {
			result += string(code)
		}
		last = code
	}
	return (result + "000")[:4]
}
