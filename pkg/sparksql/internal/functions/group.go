package functions

// Group is a call of an aggregate or window function.
type Group struct {
	*Call
}
