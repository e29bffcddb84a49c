package wire

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"
)

// The protocols of the relational databases, without TLS.
var (
	MySQL      = Protocol{request: mySQLRequest, reply: whatHasCome}
	PostgreSQL = Protocol{request: postgreSQLRequest, reply: whatHasCome}
)

// EndOfRows is the Body of the message that ends the rows of a LOAD DATA or a COPY.
const EndOfRows = "ROWS"

// readFrame reads a header, and the bytes whose number it gives.
func readFrame(r *bufio.Reader, headerSize int, bodySize func(header []byte) int) ([]byte, error) {
	header, err := r.Peek(headerSize)
	if err != nil {
		return nil, err
	}
	frame := make([]byte, headerSize+bodySize(header))
	_, err = io.ReadFull(r, frame)
	return frame, err
}

func mySQLRequest(r *bufio.Reader) (Message, error) {
	const headerSize, query, prepare = 4, 0x03, 0x16
	raw, err := readFrame(r, headerSize, func(header []byte) int {
		return int(binary.LittleEndian.Uint32(header) & (1<<24 - 1))
	})
	if err != nil {
		return Message{}, err
	}
	payload := raw[headerSize:]
	message := Message{raw: raw, endsWith: func([]byte) bool { return true }}
	switch startsCommand := raw[3] == 0; {
	case len(payload) == 0:
		message.Body = []byte(EndOfRows)
	case startsCommand && (payload[0] == query || payload[0] == prepare):
		message.Body = payload[1:]
	default:
		message.endsWith = nil
	}
	return message, nil
}

// postgreSQLFrame reads one message. Those that open a connection have no letter, and so start with a zero.
func postgreSQLFrame(r *bufio.Reader) ([]byte, error) {
	first, err := r.Peek(1)
	if err != nil {
		return nil, err
	}
	letters := min(int(first[0]), 1)
	return readFrame(r, letters+4, func(header []byte) int { return int(binary.BigEndian.Uint32(header[letters:])) - 4 })
}

func postgreSQLRequest(r *bufio.Reader) (Message, error) {
	const headerSize, query, parse, sync, copyDone = 5, 'Q', 'P', 'S', 'c'
	raw, err := postgreSQLFrame(r)
	if err != nil {
		return Message{}, err
	}
	message := Message{raw: raw, endsWith: awaitsClient}
	switch raw[0] {
	case query:
		message.Body = bytes.TrimSuffix(raw[headerSize:], []byte{0})
	case copyDone:
		message.Body = []byte(EndOfRows)
	case parse:
		message.Body = bytes.SplitN(raw[headerSize:], []byte{0}, 3)[1]
		for raw[0] != sync {
			if raw, err = postgreSQLFrame(r); err != nil {
				return Message{}, err
			}
			message.raw = append(message.raw, raw...)
		}
	default:
		message.endsWith = nil
	}
	return message, nil
}

// awaitsClient reports whether a piece ends with ReadyForQuery, or asks for the rows of a COPY.
func awaitsClient(piece []byte) bool {
	return piece[0] == 'G' || bytes.HasSuffix(piece[:len(piece)-1], []byte("Z\x00\x00\x00\x05"))
}
