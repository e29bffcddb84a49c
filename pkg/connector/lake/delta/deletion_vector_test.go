package delta

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/deletionvector"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// inlineExample deletes the rows 3, 4, 7, 11, 18 and 29, as the protocol says.
const inlineExample = `"deletionVector":{"storageType":"i","pathOrInlineDv":"wi5b=000010000siXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L",` +
	`"sizeInBytes":40,"cardinality":6}`

func portable(t testing.TB, positions []int64) []byte {
	bitmap := roaring64.New()
	for _, position := range positions {
		bitmap.Add(uint64(position))
	}
	bitmap.RunOptimize()
	encoded, err := bitmap.ToBytes()
	if err != nil {
		t.Fatal(err)
	}
	return append(binary.LittleEndian.AppendUint32(nil, 1681511377), encoded...)
}

// mixedPositions need each of the three kinds of container, and a second bitmap.
func mixedPositions() []int64 {
	positions := []int64{0, 5}
	for i := range int64(5000) {
		positions = append(positions, 1<<16+i, 2<<16+3*i)
	}
	slices.Sort(positions)
	return append(positions, 1<<32+1)
}

func TestDeletionVectorsGiveTheirRowsOrAreRefused(t *testing.T) {
	f := newFixture(t)
	want := mixedPositions()
	content := portable(t, want)
	framed := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(content))), content...), crc32.ChecksumIEEE(content))
	damaged := slices.Clone(framed)
	damaged[100]++
	stored := slices.Concat([]byte{1}, framed, damaged, framed)
	outside := filepath.Join(t.TempDir(), "a vector")
	for _, path := range []string{filepath.Join(f.dir, "ab", "deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"), outside} {
		f.must(os.MkdirAll(filepath.Dir(path), 0o750))
		f.must(os.WriteFile(path, stored, 0o600))
	}
	vector := func(kind, path string, offset, rows int) string {
		return fmt.Sprintf(`"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"offset":%d,"sizeInBytes":%d,"cardinality":%d}`,
			kind, path, offset, len(content), rows)
	}
	deleted := func(fields ...string) ([]int64, error) {
		f.write(0, featuresLine("+deletionVectors"), metadataLine(idColumn, nil), addLine("a", fields...))
		found, err := f.latest().Deleted(t.Context(), f.files()[0])
		return found.Positions, err
	}
	expect := func(want []int64, fields ...string) {
		t.Helper()
		got, err := deleted(fields...)
		f.must(err)
		equal(t, slices.Equal(got, want), true)
	}
	refused := func(want string, fields ...string) {
		t.Helper()
		_, err := deleted(fields...)
		f.refuses(err, "the deletion vector of", want)
	}
	const relative = "ab^-aqEH.-t@S}K{vb[*k^"
	absolute := vector("p", "file:"+filepath.Dir(outside)+"/a%20vector", 1, len(want))
	expect(nil)
	expect([]int64{3, 4, 7, 11, 18, 29}, inlineExample)
	expect(want, vector("u", relative, 1, len(want)))
	expect(want, vector("u", relative, 1+2*len(framed), len(want)))
	refused("checksum", vector("u", relative, 1+len(framed), len(want)))
	refused("too short", vector("u", relative, 2+2*len(framed), len(want)))
	refused("more than the 5 rows", vector("u", relative, 1, 5))
	refused("the log says 20000", vector("u", relative, 1, 20_000))
	refused("limits", vector("u", relative, 1, 1<<40))
	refused("no such file", vector("u", relative[1:], 1, 1))
	refused("names no deletion vector", vector("x", relative, 1, 1))
	refused("row 29 of 20", inlineExample, statsField(`{"numRecords":20}`))
	refused("no connection covers", absolute)
	f.reach = func(string) (catalog.Place, error) {
		return catalog.Place{Store: objectstore.NewFolder(filepath.Dir(outside)), Key: "a vector"}, nil
	}
	expect(want, absolute)
}

func TestAFileWithANewVectorStaysWhateverTheOrderOfTheActions(t *testing.T) {
	for _, lines := range [][]string{{removeLine("a"), addLine("a", inlineExample)}, {addLine("a", inlineExample), removeLine("a")}} {
		f := newFixture(t)
		f.write(0, featuresLine("+deletionVectors"), metadataLine(idColumn, nil), addLine("a"))
		f.write(1, lines...)
		equal(t, f.files()[0].Deletes != "", true)
		f.must(f.try(deleteAll(f)))
		f.commitHas(2, inlineExample)
		equal(t, names(f.files()), "")
	}
}

func FuzzADeletionVector(f *testing.F) {
	f.Add(portable(f, []int64{1, 2, 3, 4, 5, 70_000, 1 << 33}), uint16(7))
	f.Fuzz(func(t *testing.T, content []byte, cardinality uint16) {
		positions, err := deletionvector.Decode(content, int64(cardinality))
		if err == nil && (len(positions) != int(cardinality) || !slices.IsSorted(positions)) {
			t.Fatalf("got %v", positions)
		}
	})
}
