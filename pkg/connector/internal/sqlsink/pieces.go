package sqlsink

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
)

// A sidecar's entry may be larger than a statement that the server takes, as a cursor's ledger is. So a large one is
// stored in pieces. Its own row comes last, and has the number of pieces in place of the content.
const (
	pieceBytes = 1 << 20
	// piecesLabel is followed by that number. No base64 has a colon.
	piecesLabel = "pieces:"
)

// piecePrefix starts with afterAll, so that no read of entries finds the pieces.
func piecePrefix(entry string) string { return afterAll + entry + "." }

// put stores an entry of any size, unless it is there. An entry never changes, so it may be repeated.
func (s store) put(ctx context.Context, entry connector.Entry) error {
	if len(entry.Content) <= pieceBytes {
		return unlessDuplicate(s.insert(ctx, entry))
	}
	count := 0
	for content := range slices.Chunk(entry.Content, pieceBytes) {
		piece := connector.Entry{Name: fmt.Sprintf("%s%06d", piecePrefix(entry.Name), count), Content: content}
		if err := unlessDuplicate(s.insert(ctx, piece)); err != nil {
			return err
		}
		count++
	}
	return unlessDuplicate(s.insertRow(ctx, entry.Name, fmt.Sprint(piecesLabel, count)))
}

func unlessDuplicate(err error) error {
	if errors.Is(err, ErrDuplicate) {
		return nil
	}
	return err
}

// join returns the content of an entry whose row has a label. It is not whole if it has been deleted meanwhile.
func (s store) join(ctx context.Context, entry, label string) (content []byte, isWhole bool, _ error) {
	var pieces []connector.Entry
	err := s.read(ctx, piecePrefix(entry), func(piece connector.Entry) error {
		pieces = append(pieces, piece)
		return nil
	})
	if err != nil || label != fmt.Sprint(piecesLabel, len(pieces)) {
		return nil, false, err
	}
	slices.SortFunc(pieces, func(a, b connector.Entry) int { return strings.Compare(a.Name, b.Name) })
	contents := make([][]byte, len(pieces))
	for i, piece := range pieces {
		contents[i] = piece.Content
	}
	return bytes.Join(contents, nil), true, nil
}

// removeWithPieces also removes the pieces that a killed put has left.
func (s store) removeWithPieces(ctx context.Context, entry string) error {
	const where = "WHERE target = ? AND (name = ? OR name >= ? AND name < ?)"
	prefix := piecePrefix(entry)
	_, err := s.session.Change(ctx, s.statement("DELETE FROM", where, entry, prefix, prefix+afterAll))
	return err
}
