package secret

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Messages quote values cut short, and so do the systems whose errors they pass on. The cut can fall inside a secret,
// so its beginning and its end are masked too. The plainer the sign of a cut, the shorter the piece that counts.
const (
	// shortestAtCut counts beside an ellipsis, or before the closing quote of a long value.
	shortestAtCut = 3
	// shortestUnmarked counts wherever it ends a word, unless it is all letters and so may be an ordinary word.
	shortestUnmarked = 8
	// shortestAnywhere always counts.
	shortestAnywhere = 12
	// shortestCutValue is the least that messages keep of a value that they quote.
	shortestCutValue = 40
)

// formEnds finds the forms of secrets by their first and by their last bytes.
type formEnds struct {
	first, last map[string][]string
	// beginnings and endings are the whole characters at either end that are shorter than shortestAtCut.
	beginnings, endings map[string]bool
}

func endsOf(forms map[string]bool) *formEnds {
	ends := &formEnds{
		first: map[string][]string{}, last: map[string][]string{}, beginnings: map[string]bool{}, endings: map[string]bool{},
	}
	for form := range forms {
		if len(form) > shortestAtCut {
			first := form[:shortestAtCut]
			last := form[len(form)-shortestAtCut:]
			ends.first[first] = append(ends.first[first], form)
			ends.last[last] = append(ends.last[last], form)
			for length := 1; length < shortestAtCut; length++ {
				ends.beginnings[form[:length]] = utf8.ValidString(form[:length])
				ends.endings[form[len(form)-length:]] = utf8.ValidString(form[len(form)-length:])
			}
		}
	}
	return ends
}

// maskCut masks the pieces of secrets in a text that has no whole one.
func (h *masker) maskCut(text string) string {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if len(h.forms) == 0 {
		return text
	}
	if h.ends == nil {
		h.ends = endsOf(h.forms)
	}
	return h.ends.dropStubs(h.ends.maskEndings(h.ends.maskBeginnings(text)))
}

var cutMarks = regexp.MustCompile(` ?(…|\.\.\.) ?`)

// dropStubs moves each marked cut past the byte or two beside it that could be a secret's. So little is often chance,
// which Mask would misreport, and a value that is cut anyway loses nothing by it.
func (e *formEnds) dropStubs(text string) string {
	var kept strings.Builder
	done := 0
	marks := cutMarks.FindAllStringIndex(text, -1)
	for i, mark := range marks {
		before := text[done:mark[0]]
		if i > 0 {
			before = e.withoutEnding(before)
		}
		kept.WriteString(e.withoutBeginning(before) + text[mark[0]:mark[1]])
		done = mark[1]
	}
	if len(marks) == 0 {
		return text
	}
	return kept.String() + e.withoutEnding(text[done:])
}

// withoutBeginning cuts the beginnings of secrets off the end of a text, until it ends in none.
func (e *formEnds) withoutBeginning(text string) string {
	for length := min(shortestAtCut-1, len(text)); length > 0 && !strings.HasSuffix(text, Mask); length-- {
		if rest := len(text) - length; e.beginnings[text[rest:]] {
			return e.withoutBeginning(text[:rest])
		}
	}
	return text
}

// withoutEnding cuts the endings of secrets off the start of a text, until it starts with none.
func (e *formEnds) withoutEnding(text string) string {
	for length := min(shortestAtCut-1, len(text)); length > 0 && !strings.HasPrefix(text, Mask); length-- {
		if e.endings[text[:length]] {
			return e.withoutEnding(text[length:])
		}
	}
	return text
}

func (e *formEnds) maskBeginnings(text string) string {
	var masked strings.Builder
	done := 0
	for start := 0; start+shortestAtCut <= len(text); start++ {
		end := start
		for _, form := range e.first[text[start:start+shortestAtCut]] {
			end = max(end, cutAfter(text, start, form))
		}
		if end > start {
			masked.WriteString(text[done:start] + Mask)
			done = end
			start = end - 1
		}
	}
	return masked.String() + text[done:]
}

// cutAfter returns where a form that begins at start has been cut, or start if the likeness may be chance.
func cutAfter(text string, start int, form string) int {
	common := 0
	for common < len(form) && start+common < len(text) && form[common] == text[start+common] {
		common++
	}
	// What follows the cut may by chance be what the secret has next, so shorter pieces are tried too.
	public := publicPart(form)
	for length := common; length >= public+shortestAtCut; length-- {
		end := start + length
		rest := text[end:]
		if rest != "" && !utf8.RuneStart(rest[0]) {
			continue
		}
		next, _ := utf8.DecodeRuneInString(rest)
		endsWord := !unicode.IsLetter(next) && !unicode.IsDigit(next)
		isWord := strings.TrimFunc(text[start:end], unicode.IsLetter) == ""
		unmarked := length-public >= shortestAnywhere || length-public >= shortestUnmarked && endsWord && !isWord
		if unmarked || strings.HasPrefix(rest, "…") || strings.HasPrefix(rest, "...") || closesLongValue(text, end) {
			return end
		}
	}
	return start
}

// publicPart is the length of a URL's scheme and host, which other addresses share with it.
func publicPart(form string) int {
	scheme, rest, isURL := strings.Cut(form, "://")
	if !isURL || strings.TrimFunc(scheme, unicode.IsLetter) != "" {
		return 0
	}
	host, _, _ := strings.Cut(rest, "/")
	if strings.Contains(host, "@") {
		host = ""
	}
	return len(scheme + "://" + host)
}

// closesLongValue reports whether the text has a quote at a position, and no opening one shortly before it.
func closesLongValue(text string, at int) bool {
	if at < shortestCutValue || at == len(text) || text[at] != '"' && text[at] != '\'' {
		return false
	}
	quote := text[at : at+1]
	return !strings.Contains(strings.ReplaceAll(text[at-shortestCutValue:at], `\`+quote, ""), quote)
}

func (e *formEnds) maskEndings(text string) string {
	var masked strings.Builder
	done := 0
	for end := shortestAtCut; end <= len(text); end++ {
		start := end
		for _, form := range e.last[text[end-shortestAtCut:end]] {
			start = min(start, cutBefore(text, end, form))
		}
		if start < end && start >= done {
			masked.WriteString(text[done:start] + Mask)
			done = end
		}
	}
	return masked.String() + text[done:]
}

// cutBefore returns where a form that ends at end has been cut, or end if nothing there shows a cut.
func cutBefore(text string, end int, form string) int {
	common := 0
	for common < len(form) && common < end && form[len(form)-1-common] == text[end-1-common] {
		common++
	}
	for length := common; length >= shortestAtCut; length-- {
		before := strings.TrimSuffix(text[:end-length], " ")
		beginsText := before == "" && length >= shortestUnmarked
		if beginsText || strings.HasSuffix(before, "…") || strings.HasSuffix(before, "...") {
			return end - length
		}
	}
	return end
}
