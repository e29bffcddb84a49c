package iceberg

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"
)

// This file reads Avro's container by itself, because package ocf parses the schema of each file anew, which takes
// longer than all else in a small manifest, and matches fields by name, where Iceberg goes by id.

type containerHeader struct {
	Magic [4]byte           `avro:"magic"`
	Meta  map[string][]byte `avro:"meta"`
	Sync  [16]byte          `avro:"sync"`
}

type containerBlock struct {
	Count int64    `avro:"count"`
	Data  []byte   `avro:"data"`
	Sync  [16]byte `avro:"sync"`
}

var (
	headerSchema = sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[containerHeader]() })
	blockSchema  = sync.OnceValue(func() *avro.Schema { return avro.MustSchemaFor[containerBlock]() })
	zstdCodec    = sync.OnceValue(func() ocf.Codec { return ocf.MustZstdCodec(nil, nil) })
	fileSchemas  = sync.OnceValue(func() *lru.Cache[string, *avro.Schema] {
		cache, _ := lru.New[string, *avro.Schema](64) // It fails only for a size below 1.
		return cache
	})
)

// readAvro returns a file's records and its metadata.
func readAvro[T any](content []byte) (records []T, meta map[string][]byte, err error) {
	if !bytes.HasPrefix(content, []byte("Obj\x01")) {
		return nil, nil, errors.New("it is not an Avro file")
	}
	var header containerHeader
	content, err = headerSchema().Decode(content, &header)
	if err != nil {
		return nil, nil, err
	}
	schema, err := fileSchema(header.Meta["avro.schema"])
	for err == nil && len(content) > 0 {
		var block containerBlock
		content, err = blockSchema().Decode(content, &block, avro.AliasInput())
		if err == nil {
			records, err = appendBlock(records, schema, header, block)
		}
	}
	return records, header.Meta, err
}

func appendBlock[T any](records []T, schema *avro.Schema, header containerHeader, block containerBlock) ([]T, error) {
	data, err := decompress(string(header.Meta["avro.codec"]), block.Data)
	if err != nil {
		return nil, err
	}
	damaged := errors.New("a block of it is damaged")
	if block.Sync != header.Sync || block.Count > int64(len(data)) {
		return nil, damaged
	}
	for range block.Count {
		var record T
		data, err = schema.Decode(data, &record, avro.SkipUnknown())
		if err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	if len(data) > 0 {
		return nil, damaged
	}
	return records, nil
}

func decompress(codecName string, data []byte) ([]byte, error) {
	var codec ocf.Codec
	switch codecName {
	case "", "null":
		return data, nil
	case "deflate":
		codec = ocf.DeflateCodec(0)
	case "snappy":
		codec = ocf.SnappyCodec()
	case "zstandard":
		codec = zstdCodec()
	default:
		return nil, fmt.Errorf("it is compressed by %.40q, and Millrace reads deflate, snappy and zstandard", codecName)
	}
	return codec.(ocf.BoundedDecompressor).DecompressBounded(data, maxFileBytes)
}

func fileSchema(text []byte) (*avro.Schema, error) {
	if cached, found := fileSchemas().Get(string(text)); found {
		return cached, nil
	}
	var root any
	if err := json.Unmarshal(text, &root); err != nil {
		return nil, err
	}
	simplify(root, map[string]bool{}, false)
	schema, err := avro.Parse(string(encode(root)), avro.WithLaxNames(nil))
	if err == nil {
		fileSchemas().Add(string(text), schema)
	}
	return schema, err
}

// namesByID has the fields that writers have given other names.
var namesByID = map[float64]string{504: "added_files_count", 505: "existing_files_count", 506: "deleted_files_count"}

// partitionKey is the name under which a partition field's value is decoded.
func partitionKey(id int) string { return fmt.Sprintf("p%d", id) }

// simplify edits the JSON of a schema so that values are decoded as they are stored, and partition fields by their ids.
// It also mends what Iceberg's writers get away with: types that are defined twice, and defaults of the wrong type.
func simplify(node any, defined map[string]bool, isPartition bool) {
	switch node := node.(type) {
	case []any:
		for _, branch := range node {
			simplify(branch, defined, false)
		}
	case map[string]any:
		delete(node, "logicalType")
		if name, isNamed := node["name"].(string); isNamed {
			if defined[name] {
				name = fmt.Sprintf("%s_again_%d", name, len(defined))
			}
			defined[name] = true
			node["name"] = name
		}
		simplify(node["items"], defined, false)
		simplify(node["values"], defined, false)
		fields, _ := node["fields"].([]any)
		for _, item := range fields {
			if field, isField := item.(map[string]any); isField {
				simplifyField(field, defined, isPartition)
			}
		}
	}
}

func simplifyField(field map[string]any, defined map[string]bool, ofPartition bool) {
	delete(field, "default")
	id, hasID := field["field-id"].(float64)
	switch {
	case ofPartition && hasID:
		field["name"] = partitionKey(int(id))
	case namesByID[id] != "":
		field["name"] = namesByID[id]
	}
	simplify(field["type"], defined, field["name"] == "partition")
}

// writeAvro encodes records. The schema that the file declares is the one that is given.
func writeAvro[T any](schemaText string, meta map[string][]byte, records []T) ([]byte, error) {
	schema, err := fileSchema([]byte(schemaText))
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	writer, err := ocf.NewWriter(&content, schema,
		ocf.WithSchema(schemaText), ocf.WithMetadata(meta), ocf.WithCodec(ocf.DeflateCodec(1)))
	if err != nil {
		return nil, err
	}
	for i := range records {
		if err := writer.Encode(&records[i]); err != nil {
			return nil, err
		}
	}
	err = writer.Close()
	return content.Bytes(), err
}
