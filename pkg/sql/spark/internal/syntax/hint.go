package syntax

import (
	"regexp"
	"strings"
)

var (
	hintComment   = regexp.MustCompile(`(?s)/\*\+.*?\*/`)
	broadcastHint = regexp.MustCompile(`(?i)\b(?:BROADCAST|BROADCASTJOIN|MAPJOIN)\s*\(([^()]*)\)`)
)

// broadcasts lists the names in the hints between the last token and the next.
func (p *parser) broadcasts() []string {
	var names []string
	end := p.tokens[p.at-1].End
	for _, comment := range hintComment.FindAllString(p.source[end:max(end, p.start())], -1) {
		for _, hint := range broadcastHint.FindAllStringSubmatch(comment, -1) {
			for name := range strings.SplitSeq(hint[1], ",") {
				names = append(names, strings.Trim(strings.TrimSpace(name), "`'\""))
			}
		}
	}
	return names
}
