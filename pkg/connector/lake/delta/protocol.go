package delta

import (
	"fmt"
	"slices"
)

// From these versions on, a protocol lists its features. Each earlier version implies some.
const (
	listingReader = 3
	listingWriter = 7
)

type protocol struct {
	MinReaderVersion int      `json:"minReaderVersion"`
	MinWriterVersion int      `json:"minWriterVersion"`
	ReaderFeatures   []string `json:"readerFeatures,omitzero"`
	WriterFeatures   []string `json:"writerFeatures,omitzero"`
}

// basicProtocol is that of a new table which needs no feature.
var basicProtocol = protocol{MinReaderVersion: 1, MinWriterVersion: 2}

// supports reports whether the table may use a feature, which is not to say that it does.
func (p protocol) supports(name string) bool {
	if p.MinWriterVersion >= listingWriter {
		return slices.Contains(p.WriterFeatures, name) || slices.Contains(p.ReaderFeatures, name)
	}
	implied := featureNamed(name).writerVersion
	return implied > 0 && implied <= p.MinWriterVersion
}

func (p protocol) checkReader() error {
	if p.MinReaderVersion < 1 || p.MinReaderVersion > listingReader {
		return fmt.Errorf("it needs reader version %d, and Millrace has 1 to %d", p.MinReaderVersion, listingReader)
	}
	for _, name := range p.ReaderFeatures {
		if known := featureNamed(name); known.name == "" {
			return fmt.Errorf("it has the feature %.100s, which Millrace does not read; %s", name, dropRemedy)
		}
	}
	return nil
}

func (p protocol) checkWriter() error {
	if p.MinWriterVersion < 1 || p.MinWriterVersion > listingWriter {
		return fmt.Errorf("it needs writer version %d, and Millrace has 1 to %d", p.MinWriterVersion, listingWriter)
	}
	for _, name := range p.WriterFeatures {
		if known := featureNamed(name); known.name == "" {
			return fmt.Errorf("it has the feature %.100s, which Millrace does not write; %s", name, dropRemedy)
		}
	}
	return nil
}

const dropRemedy = "use another program for this, or drop the feature with it"

// with returns the lowest protocol that also supports a feature. It keeps to a version without lists where one will do,
// since more programs know those.
func (p protocol) with(name string) protocol {
	wanted := featureNamed(name)
	if p.supports(name) && (!wanted.readers || p.MinReaderVersion > 1) {
		return p
	}
	if wanted.writerVersion == 0 {
		p = p.withWriterList()
	}
	if p.MinWriterVersion < listingWriter {
		p.MinWriterVersion = max(p.MinWriterVersion, wanted.writerVersion)
	} else {
		p.WriterFeatures = including(p.WriterFeatures, name)
	}
	switch {
	case !wanted.readers:
	case name == columnMapping && p.MinReaderVersion < listingReader:
		p.MinReaderVersion = 2
	default:
		p = p.withReaderList()
		p.ReaderFeatures = including(p.ReaderFeatures, name)
	}
	return p
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clone(names), name)
}

// withWriterList names all that the version implied, because older versions of the table may have used it.
func (p protocol) withWriterList() protocol {
	listed := p
	listed.MinWriterVersion = listingWriter
	for _, known := range features {
		if p.supports(known.name) {
			listed.WriterFeatures = including(listed.WriterFeatures, known.name)
		}
	}
	return listed
}

func (p protocol) withReaderList() protocol {
	p = p.withWriterList()
	p.MinReaderVersion = listingReader
	if p.supports(columnMapping) {
		p.ReaderFeatures = including(p.ReaderFeatures, columnMapping)
	}
	return p
}

// complete returns the protocol with exactly the lists that its versions call for.
func (p protocol) complete() *protocol {
	listed := protocol{MinReaderVersion: p.MinReaderVersion, MinWriterVersion: p.MinWriterVersion}
	if p.MinReaderVersion >= listingReader {
		listed.ReaderFeatures = append([]string{}, p.ReaderFeatures...)
	}
	if p.MinWriterVersion >= listingWriter {
		listed.WriterFeatures = append([]string{}, p.WriterFeatures...)
	}
	return &listed
}
