package spark

import (
	"errors"
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is an encoded protobuf message. Field numbers are those of Spark's spark/connect/*.proto. The dozen
// messages needed are written by hand, as the generated ones would be registered at every start of the binary.
type message []byte

func (m message) with(number protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m[:len(m):len(m)], number, protowire.BytesType), value)
}

func (m message) withText(number protowire.Number, texts ...string) message {
	m = m[:len(m):len(m)]
	for _, text := range texts {
		m = protowire.AppendString(protowire.AppendTag(m, number, protowire.BytesType), text)
	}
	return m
}

func (m message) withInt(number protowire.Number, value int64) message {
	return protowire.AppendVarint(protowire.AppendTag(m[:len(m):len(m)], number, protowire.VarintType), uint64(value))
}

// one is a message with a single field, such as the choice of a oneof.
func one(number protowire.Number, value []byte) message { return message{}.with(number, value) }

func text(number protowire.Number, value string) message { return message{}.withText(number, value) }

// pair is a KeyValue, or an entry of a map of strings.
func pair(key, value string) message { return text(1, key).withText(2, value) }

// fields yields each field's content: the bytes of a string or a message, or the encoding of a number.
// It ends at the first that is malformed.
func (m message) fields() iter.Seq2[protowire.Number, message] {
	return func(yield func(protowire.Number, message) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, length := protowire.ConsumeField(rest)
			if length < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			content := rest[tag:length]
			if kind == protowire.BytesType {
				content, _ = protowire.ConsumeBytes(content)
			}
			rest = rest[length:]
			if !yield(number, content) {
				return
			}
		}
	}
}

// at follows field numbers into nested messages. It returns nil where one is missing.
func (m message) at(path ...protowire.Number) message {
	if len(path) == 0 {
		return m
	}
	for number, content := range m.fields() {
		if number == path[0] {
			return content.at(path[1:]...)
		}
	}
	return nil
}

// number is the value of a field's content, or 0.
func (m message) number() int64 {
	value, _ := protowire.ConsumeVarint(m)
	return int64(value)
}

// codec hands gRPC the messages as they are.
type codec struct{}

var errNoMessage = errors.New("not a message of Spark Connect")

func (codec) Name() string { return "proto" }

func (codec) Marshal(value any) ([]byte, error) {
	if m, is := value.(message); is {
		return m, nil
	}
	return nil, errNoMessage
}

func (codec) Unmarshal(data []byte, value any) error {
	m, is := value.(*message)
	if !is {
		return errNoMessage
	}
	*m = append(message{}, data...)
	return nil
}
