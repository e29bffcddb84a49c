package scan_test

import (
	"archive/tar"
	"archive/zip"
	"os"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/pkg/format/scan"
)

func packed(name string) string { return string(must(os.ReadFile("testdata/packed/" + name))) }

func TestArchivesAndOtherCompressions(t *testing.T) {
	files := samples(t)
	csv := files["csv"]
	runExamples(t, "zip", map[string]example{
		"xz in two streams":    {text: packed("two.xz"), want: idAndName},
		"bzip2 in two streams": {text: packed("two.bz2"), want: idAndName},
		"a desktop's zip":      {text: zipped("out/", "", "out/a.csv", csv, "__MACOSX/out/._a.csv", "\x00", ".DS_Store", "\x00"), want: idAndName},
		"the member's name":    {text: zipped("a.jsonl", "1\n2\n"), want: "value bigint\n1\n2"},
		"a zipped workbook":    {text: zipped("a.xlsx", files["xlsx"]), want: idAndName},
		"zipped Parquet":       {text: zipped("a", files["parquet"]), more: []string{zipped("b", files["parquet"])}, want: idAndName + "\n1|Ann\n2|Bo"},
		"like other marks":     {text: "ORCID,BZh91\n1,2\n", want: "ORCID bigint, BZh91 bigint\n1|2"},
	})
}

func TestWhatCannotBeUnpackedIsNamed(t *testing.T) {
	const csv = "id,name\n1,Ann\n"
	var tarred, bomb, locked strings.Builder
	archive := tar.NewWriter(&tarred)
	must(0, archive.WriteHeader(&tar.Header{Name: "a.csv", Format: tar.FormatGNU}))
	for out, header := range map[*strings.Builder]zip.FileHeader{&bomb: {Name: "a", UncompressedSize64: 1 << 30}, &locked: {Name: "a", Flags: 1}} {
		writer := zip.NewWriter(out)
		must(writer.CreateRaw(&header))
		must(0, writer.Close())
	}
	whole := zipped("a.csv", csv)
	for want, text := range map[string]string{
		"holds 2 files":                  zipped("a.csv", csv, "b.csv", csv),
		"holds 0 files":                  zipped("folder/", ""),
		"has a password":                 locked.String(),
		"expands past the limit":         bomb.String(),
		"past the limit of 128 MiB plus": strings.Repeat(packed("rows.bz2"), 20),
		"xz dictionary is larger":        packed("wide.xz"),
		"compressed twice":               zipped("a.gz", gzipped("")+strings.Repeat("\x00", 1<<20)),
		"zip archive is corrupt":         whole[:42] + "\xff" + whole[43:],
		"not an .xlsx workbook":          zipped("a.zip", whole),
		"a tar archive":                  tarred.String(),
		"an ORC file":                    "ORC\x11\x00\x00\x0a\x06\x12\x04\x08\x02\x50\x00\xb4",
		"an Arrow or Feather file":       "ARROW1\x00\x00\xff\xff",
		"compressed with LZ4":            "\x04\x22\x4d\x18\x64\x40\xa7",
		"binary data":                    "\x80\x04\x95\x10\x00\x00\x00\x00]\x94(K\x01K\x02\x8c\x03Ann\x94e.",
	} {
		_, err := scan.Scan(t.Context(), requestFor(t, options{}, save(t, "table", text)))
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "`encoding`") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestACompressedFileThatIsCutShortFails(t *testing.T) {
	for name, magic := range map[string]string{"two.xz": "\xfd7zXZ", "two.bz2": "BZh"} {
		whole := packed(name)
		for end := 10; end < len(whole); end++ {
			_, err := scan.Scan(t.Context(), requestFor(t, options{}, save(t, name, whole[:end])))
			if err == nil && end != strings.LastIndex(whole, magic) {
				t.Errorf("%s was read when cut to %d bytes", name, end)
			}
		}
	}
}
