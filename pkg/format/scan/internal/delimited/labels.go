package delimited

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// labelKind is what a word in a row's label says of the row.
type labelKind uint8

const (
	otherWord labelKind = iota
	totalsWord
	averageWord // or another word that a record may have too
	qualifier   // it goes with a word for totals
)

var labelWords = kindsOf(map[labelKind]string{
	totalsWord: `total totals subtotal subtotals sum summe gesamtsumme zwischensumme endsumme gesamt insgesamt
		gesamtergebnis gesamtbetrag totale totali totalt totaux totales totais totaal eindtotaal subtotaal somme summa
		yhteensä razem celkem összesen toplam ukupno jumlah σύνολο итого всего разом
		合計 合计 总计 總計 総計 小計 小计 합계 총계 المجموع`,
	averageWord: `all alle tous todos ensemble overall average avg mean durchschnitt mittelwert moyenne promedio
		suma soma`,
	qualifier: `grand sub sous général general geral genel`,
})

func kindsOf(lists map[labelKind]string) map[string]labelKind {
	kinds := map[string]labelKind{}
	for kind, words := range lists {
		for word := range strings.FieldsSeq(words) {
			kinds[word] = kind
		}
	}
	return kinds
}

func isWordPart(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func wordKinds(label string) (kinds []labelKind) {
	for word := range strings.FieldsFuncSeq(label, func(r rune) bool { return !isWordPart(r) }) {
		kinds = append(kinds, labelWords[strings.ToLower(word)])
	}
	return kinds
}

// totalsEnds marks the hashes of the first and the last three bytes of each word for totals.
var totalsEnds = func() (marked [1 << 15]bool) {
	for word, kind := range labelWords {
		first, size := utf8.DecodeRuneInString(word)
		for _, spelling := range []string{word, strings.ToUpper(word), string(unicode.ToUpper(first)) + word[size:]} {
			if kind == totalsWord || word == "grand" || word == "sub" {
				marked[hashOfThree([]byte(spelling))] = true
				marked[hashOfThree([]byte(spelling[len(spelling)-3:]))] = true
			}
		}
	}
	return marked
}()

func hashOfThree(text []byte) int { return int(text[0]&31)<<10 | int(text[1]&31)<<5 | int(text[2]&31) }

// mayLabelTotals is a quick filter: true for a cell that is empty, or starts or ends with a word for totals, and false
// for most others.
func mayLabelTotals(text []byte) bool {
	if len(text) < 3 || text[0] <= '9' {
		return len(text) == 0
	}
	return totalsEnds[hashOfThree(text)] || totalsEnds[hashOfThree(text[len(text)-3:])]
}

func isTotalsLabel(label string) bool {
	kinds := wordKinds(label)
	return slices.Contains(kinds, totalsWord) && !slices.Contains(kinds, otherWord)
}

func isAverageLabel(label string) bool {
	return slices.Equal(wordKinds(label), []labelKind{averageWord})
}

// mentionsTotals also takes names, such as Total Recall.
func mentionsTotals(label string) bool {
	kinds := wordKinds(label)
	return slices.Contains(kinds, totalsWord) || slices.Contains(kinds, averageWord)
}
