package javatext

import (
	"fmt"
	"regexp"
	"strings"
)

// NumberFormat is a format of to_number and to_char, such as $9,999.00S.
type NumberFormat struct {
	Precision, Scale int

	lead, whole, fraction, trail string
	hasPoint                     bool
	reader                       *regexp.Regexp
}

var (
	numberFormatSyntax = regexp.MustCompile(`^((?:S|MI)?\$?)((?:[09]+(?:,[09]+)*)?)(\.[09]*)?(S|MI|PR)?$`)
	numberFormatSigns  = map[string]string{
		"S": `[+-]?`, "MI": `-?`, "$": `\$`, "S$": `[+-]?\$`, "MI$": `-?\$`, "PR": `>?`,
	}
)

// ParseNumberFormat reads a format.
func ParseNumberFormat(format string) (*NumberFormat, error) {
	normal := strings.NewReplacer("G", ",", "D", ".").Replace(strings.ToUpper(format))
	parts := numberFormatSyntax.FindStringSubmatch(normal)
	p := &NumberFormat{}
	if parts != nil {
		p = &NumberFormat{
			lead: parts[1], whole: parts[2], fraction: strings.TrimPrefix(parts[3], "."), trail: parts[4],
			hasPoint: parts[3] != "",
		}
		p.Scale = len(p.fraction)
		p.Precision = len(strings.ReplaceAll(p.whole, ",", "")) + p.Scale
	}
	if p.Precision == 0 || p.Precision > 38 || p.trail != "" && strings.Trim(p.lead, "$") != "" {
		return nil, fmt.Errorf("the number format %.100q is not supported; "+
			"write one such as $9,999.00S, with at most 38 digits", format)
	}
	opening := ""
	point := "()"
	if p.trail == "PR" {
		opening = "<?"
	}
	if p.hasPoint {
		point = `(?:\.([0-9\s]*))?`
	}
	p.reader = regexp.MustCompile(`^` + opening + numberFormatSigns[p.lead] + `([0-9,\s]*)` + point +
		numberFormatSigns[p.trail] + `$`)
	return p, nil
}

// Parse gives the number in plain digits, or false if the text does not fit.
func (p *NumberFormat) Parse(text string) (string, bool) {
	parts := p.reader.FindStringSubmatch(text)
	if parts == nil || strings.HasPrefix(text, "<") != strings.HasSuffix(text, ">") {
		return "", false
	}
	whole := strings.Join(strings.Fields(parts[1]), "")
	fraction := strings.Join(strings.Fields(parts[2]), "")
	groups := strings.Split(whole, ",")
	wanted := strings.Split(p.whole, ",")
	if len(groups) > len(wanted) || len(fraction) > p.Scale || whole+fraction == "" {
		return "", false
	}
	for i, want := range wanted {
		group := ""
		if at := i - len(wanted) + len(groups); at >= 0 {
			group = groups[at]
		}
		if len(group) > len(want) || strings.HasPrefix(want, "0") && len(group) != len(want) {
			return "", false
		}
	}
	digits := ParseDigits(strings.Join(groups, "") + "." + fraction)
	digits.Negative = strings.ContainsAny(text, "-<")
	return digits.String(), true
}

// Format writes a number, or # for each digit if it does not fit.
func (p *NumberFormat) Format(d Digits) string {
	whole, fraction := d.Parts()
	if len(whole) > p.Precision-p.Scale || len(fraction) > p.Scale {
		whole = strings.Repeat("#", p.Precision-p.Scale)
		fraction = strings.Repeat("#", p.Scale)
	}
	signs := map[string]string{"S": "+", "MI": " ", "PR": "  "}
	text := ""
	if d.Negative && d.Text != "" {
		signs = map[string]string{"S": "-", "MI": "-", "PR": ">"}
		if p.trail == "PR" {
			text = "<"
		}
	}
	sign, dollar := strings.CutSuffix(p.lead, "$")
	text += signs[sign]
	if dollar {
		text += "$"
	}
	text = p.appendWhole(text, whole)
	if p.hasPoint {
		if before, blank := strings.CutSuffix(text, " "); blank {
			text = before + "0"
		}
		text += "." + fraction + zeros(p.Scale-len(fraction))
	}
	if before, lone := strings.CutSuffix(text, "."); lone {
		text = before + " "
	}
	digits := strings.TrimRight(text, " ")
	return digits + signs[p.trail] + text[len(digits):]
}

// appendWhole fills the groups from the right. One that starts with 0 is padded with zeros.
func (p *NumberFormat) appendWhole(text, whole string) string {
	whole = strings.Repeat(" ", p.Precision-p.Scale-len(whole)) + whole
	pad := func() { // a sign moves along, to stay beside the digits
		before := strings.TrimRight(text, "<+-")
		text = before + " " + text[len(before):]
	}
	for i, group := range strings.Split(p.whole, ",") {
		if i > 0 && strings.TrimRight(text, "0123456789") != text {
			text += ","
		} else if i > 0 {
			pad()
		}
		for _, digit := range whole[:len(group)] {
			switch {
			case digit != ' ':
				text += string(digit)
			case group[0] == '0':
				text += "0"
			default:
				pad()
			}
		}
		whole = whole[len(group):]
	}
	return text
}
