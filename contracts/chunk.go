package contracts

// Object names one version of a stored file.
type Object struct {
	// Connection holds the object. Empty means Millrace's own object store, unless Local is set.
	Connection string `json:"connection,omitempty"`
	// Local marks Key as a path on this machine, which only an embedded run may name.
	Local bool   `json:"local,omitempty"`
	Key   string `json:"key"`
	Size  int64  `json:"size"`
	// Version changes when the content does. Reading another version fails.
	Version string `json:"version,omitempty"`
}

// Chunk is an immutable run of rows: a whole Parquet object, or a byte range of a text file.
type Chunk struct {
	Object Object     `json:"object"`
	Rows   int64      `json:"rows"`
	Text   *TextRange `json:"text,omitempty"` // nil for Parquet
}

// Manifest is the output of a stage that makes all its chunks at once. It may have none.
type Manifest struct {
	Schema Schema  `json:"schema"`
	Chunks []Chunk `json:"chunks"`
}

// Rows counts the rows of all chunks.
func (m Manifest) Rows() (rows int64) {
	for _, chunk := range m.Chunks {
		rows += chunk.Rows
	}
	return rows
}
