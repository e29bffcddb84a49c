package program

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/program/jdbc"
	"github.com/millrace-etl/millrace/pkg/job/script"
)

// identity is what tells a call from others, and is the same when another attempt of the program makes it again.
type identity struct {
	key string
	// words counts those in its names, paths and SQL. A call that does not have a table's name does not use the table.
	words map[string]int
	// files has the size of each set of files that it reads, by their place. They are not part of the key.
	files map[string]int64
}

// identifier computes an identity. It leaves out what a client chooses anew each time: the numbers of plans, the ids
// that the session gave it, the names of its own views, and the pickled code of functions, which holds their paths.
type identifier struct {
	session *Session
	hash    hash.Hash
	words   map[string]int
	files   map[string]int64
	plans   map[int64]int
}

// newIdentifier needs the session's turn for as long as the identifier is used.
func (s *Session) newIdentifier() *identifier {
	return &identifier{
		session: s, hash: sha256.New(), words: map[string]int{}, files: map[string]int64{}, plans: map[int64]int{},
	}
}

func (i *identifier) identity() identity {
	return identity{key: hex.EncodeToString(i.hash.Sum(nil)[:16]), words: i.words, files: i.files}
}

func (i *identifier) addIdentity(other identity) {
	i.addBytes([]byte(other.key))
	maps.Copy(i.files, other.files)
	for word := range other.words {
		i.words[word] = max(i.words[word], 1)
	}
}

func (i *identifier) addBytes(value []byte) {
	_, _ = fmt.Fprintf(i.hash, "%d:", len(value)) // A hash takes any bytes.
	_, _ = i.hash.Write(value)
}

// randomName matches the names of the client's views, and of the folders in which the shim keeps the texts of RDDs.
var randomName = regexp.MustCompile(`_pyspark_connect_temp_view_[0-9a-f]{32}|millrace-texts-\w{8}`)

func (i *identifier) addText(text string) {
	i.addBytes([]byte(randomName.ReplaceAllLiteralString(text, "")))
	for _, word := range wordsOf(text) {
		i.words[word]++
	}
}

func (i *identifier) addSettings(settings map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		i.addBytes([]byte(name))
		i.addText(settings[name]) // A statement may take a table's name from it.
	}
}

func (i *identifier) addFiles(source *script.Source) {
	if source == nil {
		return
	}
	if place, size := source.Listing(); place != "" {
		i.files[place] = size
	}
}

func (i *identifier) addMessage(message proto.Message) {
	switch message := message.(type) {
	case *pb.Origin:
		return
	case *pb.CachedRemoteRelation:
		i.addIdentity(i.session.history.made[message.GetRelationId()])
		return
	case *pb.Relation:
		if message.GetRead().GetDataSource() != nil {
			i.addFiles(i.session.pinOf(message).source)
		}
	case *pb.PythonUDF:
		i.addMessage(message.GetOutputType())
		return
	}
	reflected := message.ProtoReflect()
	fields := reflected.Descriptor().Fields()
	for at := range fields.Len() {
		if field := fields.Get(at); reflected.Has(field) {
			i.addBytes([]byte(field.Name()))
			i.addField(field, reflected.Get(field))
		}
	}
	i.addBytes(nil)
}

func (i *identifier) addField(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch {
	case field.IsList():
		for at := range value.List().Len() {
			i.addValue(field, value.List().Get(at))
		}
	case field.IsMap():
		entries := map[string]protoreflect.Value{}
		for key, entry := range value.Map().Range {
			entries[key.String()] = entry
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			i.addBytes([]byte(key))
			i.addValue(field.MapValue(), withoutPassword(key, entries[key]))
		}
	default:
		i.addValue(field, value)
	}
}

// withoutPassword keeps a password of jdbc out of an identity, which is stored and could be guessed from.
func withoutPassword(option string, value protoreflect.Value) protoreflect.Value {
	text, isText := value.Interface().(string)
	switch {
	case isText && strings.EqualFold(option, "password"):
		return protoreflect.ValueOfString("")
	case isText && strings.EqualFold(option, "url"):
		return protoreflect.ValueOfString(jdbc.WithoutLogin(text))
	default:
		return value
	}
}

func (i *identifier) addValue(field protoreflect.FieldDescriptor, value protoreflect.Value) {
	switch {
	case field.Message() != nil:
		i.addMessage(value.Message().Interface())
	case field.Kind() == protoreflect.BytesKind:
		i.addBytes(value.Bytes())
	case field.Kind() == protoreflect.StringKind:
		i.addText(value.String())
	case field.Name() == "plan_id":
		if _, seen := i.plans[value.Int()]; !seen {
			i.plans[value.Int()] = len(i.plans)
		}
		i.addBytes(fmt.Append(nil, i.plans[value.Int()]))
	default:
		i.addBytes([]byte(value.String()))
	}
}

func wordsOf(text string) []string {
	isSeparator := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	return strings.FieldsFunc(strings.ToLower(text), isSeparator)
}

// wordOf returns a word that a call has if it names a target: that of a table without its database, or the first of a
// folder above its partitions.
func wordOf(target string) string {
	if !strings.Contains(target, "/") {
		words := append([]string{""}, wordsOf(target)...)
		return words[len(words)-1]
	}
	for _, folder := range slices.Backward(strings.Split(target, "/")) {
		if words := wordsOf(folder); len(words) > 0 && !strings.Contains(folder, "=") {
			return words[0]
		}
	}
	return ""
}

func sqlOf(command *pb.Command) string {
	input := command.GetSqlCommand().GetInput()
	return cmp.Or(input.GetWithRelations().GetRoot(), input).GetSql().GetQuery()
}
