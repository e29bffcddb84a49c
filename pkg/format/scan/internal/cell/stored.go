package cell

import "encoding/json"

// storedProfile is the part of a profile that decides a type.
type storedProfile struct {
	Traits      traits `json:"traits,omitempty"`
	Values      int64  `json:"values,omitempty"`
	Texts       int64  `json:"texts,omitempty"`
	Point       [2]int `json:"point,omitzero"`
	Comma       [2]int `json:"comma,omitzero"`
	Significant int    `json:"significant,omitempty"`
	Unsettled   string `json:"unsettled,omitempty"`
}

// MarshalJSON keeps the profile for a scan of later files.
func (p *Profile) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedProfile{
		Traits:      p.traits &^ needsRewrite,
		Values:      p.values,
		Texts:       p.texts,
		Significant: p.significant,
		Unsettled:   p.Unsettled.Text,
		Point:       [2]int{p.point.whole, p.point.scale},
		Comma:       [2]int{p.comma.whole, p.comma.scale},
	})
}

// UnmarshalJSON is the reverse of MarshalJSON.
func (p *Profile) UnmarshalJSON(data []byte) error {
	var s storedProfile
	err := json.Unmarshal(data, &s)
	*p = Profile{
		traits: s.Traits, values: s.Values, texts: s.Texts, significant: s.Significant, Unsettled: Example{Text: s.Unsettled},
		point: extent{s.Point[0], s.Point[1]}, comma: extent{s.Comma[0], s.Comma[1]},
	}
	if p.traits.has(onlyComma) && !p.traits.has(commaList) { // whatever it was stored by, it was read as numbers
		p.traits |= notList
	}
	return err
}
