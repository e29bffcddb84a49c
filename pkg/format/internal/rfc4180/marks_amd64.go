package rfc4180

import "golang.org/x/sys/cpu"

// mark fills found from text, which has 64 bytes for each.
func mark(found []marks, text []byte, delimiter byte) {
	if cpu.X86.HasAVX2 {
		markAVX2(found, text, delimiter)
	} else {
		markPortably(found, text, delimiter)
	}
}

//go:noescape
func markAVX2(found []marks, text []byte, delimiter byte)
