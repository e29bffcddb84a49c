package contracts

// HTTPRead is a read step's API.
type HTTPRead struct {
	URL string `json:"url"`
}
