package spark

import "errors"

var errBatch = errors.New("the rows that Spark sent are not an Arrow stream of strings")

// cursor reads little-endian data. Any read outside the data gives nothing, and sets failed.
type cursor struct {
	data   []byte
	failed bool
}

func (c *cursor) bytes(at, length int) []byte {
	if at < 0 || length < 0 || length > len(c.data)-at {
		c.failed = true
		return nil
	}
	return c.data[at : at+length]
}

// int reads a signed number of that many bytes.
func (c *cursor) int(at, size int) int {
	var value int64
	for i, b := range c.bytes(at, size) {
		value |= int64(b) << (8 * i)
	}
	return int(value << (64 - 8*size) >> (64 - 8*size))
}

// field is the place of a field of the FlatBuffers table at a place, or 0 if the table leaves it out.
func (c *cursor) field(table, index int) int {
	layout := table - c.int(table, 4)
	if slot := 4 + 2*index; slot < c.int(layout, 2) && c.int(layout+slot, 2) != 0 {
		return table + c.int(layout+slot, 2)
	}
	return 0
}

func (c *cursor) scalar(table, index, size int) int {
	if at := c.field(table, index); at != 0 {
		return c.int(at, size)
	}
	return 0
}

func (c *cursor) follow(at int) int { return at + c.int(at, 4) }

// eachRow reads an Arrow IPC stream whose columns are all strings.
func eachRow(stream []byte, columns int, take func(cells []*string) error) error {
	const prefix, recordBatch = 8, 3 // a marker and the header's length; the header's type
	c := &cursor{data: stream}
	for at := 0; at < len(stream) && c.int(at+4, 4) != 0; {
		header, body := c.follow(at+prefix), at+prefix+c.int(at+4, 4)
		if c.scalar(header, 1, 1) == recordBatch {
			if err := c.eachOfBatch(c.follow(c.field(header, 2)), body, columns, take); err != nil {
				return err
			}
		}
		next := body + c.scalar(header, 3, 8)
		if c.failed || next <= at {
			return errBatch
		}
		at = next
	}
	if c.failed {
		return errBatch
	}
	return nil
}

func (c *cursor) eachOfBatch(batch, body, columns int, take func(cells []*string) error) error {
	const perColumn, bufferBytes = 3, 16 // validity, offsets and text; each an offset and a length
	buffers := c.follow(c.field(batch, 2))
	if compressed := c.field(batch, 3) != 0; compressed || c.int(buffers, 4) != perColumn*columns {
		return errBatch
	}
	buffer := func(column, which int) (at, length int) {
		entry := buffers + 4 + bufferBytes*(perColumn*column+which)
		return body + c.int(entry, 8), c.int(entry+8, 8)
	}
	for row := range c.scalar(batch, 0, 8) {
		cells := make([]*string, columns)
		for column := range cells {
			if validity, length := buffer(column, 0); length > 0 && c.int(validity+row/8, 1)>>(row%8)&1 == 0 {
				continue
			}
			offsets, _ := buffer(column, 1)
			texts, _ := buffer(column, 2)
			from, to := c.int(offsets+4*row, 4), c.int(offsets+4*row+4, 4)
			cells[column] = new(string(c.bytes(texts+from, to-from)))
		}
		if c.failed {
			return errBatch
		}
		if err := take(cells); err != nil {
			return err
		}
	}
	return nil
}
