//go:build !amd64

package strict

func mark(found []marks, text []byte, delimiter byte) { markPortably(found, text, delimiter) }
