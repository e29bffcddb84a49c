package delimited

import (
	"slices"
	"strings"
	"unicode"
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
		yhteensä razem celkem összesen toplam ukupno σύνολο итого всего разом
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
