package connector

// Idler is a Sink for which a load of no rows is dear.
type Idler interface {
	// Idle reports, by what Prepare returned, whether the target is there and needs no change of its columns. If so, an
	// append or an upsert of no rows may end after Prepare, without a Discard.
	Idle(prepared State) bool
}
