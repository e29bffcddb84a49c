package connector

import "github.com/millrace-etl/millrace/contracts"

// An incremental read finds late rows without fetching old ones. The database gives each row a fingerprint, which the
// reader remembers. A later read has the database add up the fingerprints by ranges of the cursor, and fetches only
// the ranges whose sums are not the remembered ones.

// FingerprintColumn follows a source's own columns when a Request has Fingerprint. The caller adds it to the
// described and the needed columns. Its value is a hash, of a kind that is the source's own.
var FingerprintColumn = contracts.Column{Name: "_millrace_fingerprint", Type: contracts.Of(contracts.BigInt)}

// TallySchema takes the place of a source's own columns when a Request's Ranges ask for a tally. The caller passes it
// as the described and the needed columns. It has a range's number, its count of rows, and the sum of their
// fingerprints in decimal digits.
var TallySchema = contracts.Schema{
	{Name: "_millrace_range", Type: contracts.Of(contracts.Double)},
	{Name: "_millrace_rows", Type: contracts.Of(contracts.BigInt)},
	{Name: "_millrace_sum", Type: contracts.Of(contracts.String)},
}

// Ranges cuts a source by its cursor or its key. A row is in the range with the number floor(Column / Width), where a
// date or a time counts as its seconds since 1970. Rows with NULL there are in a range whose number is NULL.
type Ranges struct {
	Column contracts.Column
	Width  float64
	Top    float64
	// Tally asks for a row for each range, or for several that add up to it.
	// Without it the rows themselves are read: those above Top, in the Chosen ranges, and with Null in that of NULL.
	Tally  bool
	Chosen []float64
	Null   bool
}
