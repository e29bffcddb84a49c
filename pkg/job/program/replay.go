package program

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/millrace-etl/millrace/contracts"
	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// The largest answer that a journal keeps, and the most that it keeps of one attempt's. A query whose answer was not
// kept counts as a new call.
const (
	maxAnswerBytes  = 4 << 20
	maxAnswersBytes = 64 << 20
)

// answered is what came of a call, other than a finished effect. At most one of the fields after Key is set.
type answered struct {
	Key       string   `json:"key"`
	Responses [][]byte `json:"responses,omitempty"`
	// Refusal is the message of an error that came before anything ran, such as that a table is missing.
	Refusal *spark.Error `json:"refusal,omitempty"`
	// Idle marks an effect that had nothing to do, and Failed one whose batch failed.
	Idle   bool `json:"idle,omitempty"`
	Failed bool `json:"failed,omitempty"`
}

// journaled is a call that a journal follows.
type journaled struct {
	identity
	// viewWords are those of the calls that have shaped its session, such as by making a view.
	viewWords map[string]int
	// earlier is what came of it in an earlier attempt, or nil.
	earlier *answered
	// overwrites marks a DataFrame's write in that mode, and title is the verb and the target of its effect.
	overwrites bool
	title      string
	// hasEffect says that it has turned out to have one. effect is set while that is done.
	hasEffect bool
	effect    *underWay
	// skipped is what an earlier attempt's change of rows did, if the call is that one.
	skipped *contracts.WriteOutcome
}

type journaledKey struct{}

// journaledOf returns the call of a context. Each call that may have an effect has one.
func journaledOf(ctx context.Context) *journaled { return ctx.Value(journaledKey{}).(*journaled) }

func (c *journaled) names(done finished) bool {
	return slices.ContainsFunc(done.Words, func(word string) bool { return c.words[word] > 0 })
}

// isLike reports whether the call is of the same kind as an effect, and on the same target.
func (c *journaled) isLike(done finished) bool { return c.title == done.Title && c.names(done) }

// reads reports whether the call has a word other than as the target of its effect.
func (c *journaled) reads(word string) bool {
	count := c.words[word]
	if c.hasEffect && slices.Contains(wordsOf(c.title), word) {
		count--
	}
	return count > 0
}

func (c *journaled) mayUse(done finished) bool {
	return c.names(done) || slices.ContainsFunc(done.Words, func(word string) bool { return c.viewWords[word] > 0 })
}

// Send passes a response on to the client.
type Send func(*pb.ExecutePlanResponse) error

// Live answers a call by Execute, to which it passes on the context that it is given.
type Live func(context.Context, Send) error

// history is what a session's calls depend on beyond their own text.
type history struct {
	// shaped stands for all the calls that have shaped the session.
	shaped identity
	// made has the identity of the call that made each DataFrame which the client knows by an id.
	made map[string]identity
	// viewFiles has the files of each view of a DataFrame, by the word of its name.
	viewFiles map[string]map[string]int64
}

// Replayed answers a plan from the session's journal if it can, and otherwise by live.
func (s *Session) Replayed(ctx context.Context, plan *pb.Plan, send Send, live Live) error {
	j := s.options.Journal
	if j == nil || plan.GetCommand().GetRemoveCachedRemoteRelationCommand() != nil { // That follows Python's collector.
		return live(ctx, send)
	}
	call, err := s.identify(ctx, plan)
	if err != nil {
		return err
	}
	call.overwrites = plan.GetCommand().GetWriteOperation().GetMode() == pb.WriteOperation_SAVE_MODE_OVERWRITE
	if err := j.recall(call); err != nil {
		return err
	}
	ctx = context.WithValue(ctx, journaledKey{}, call)
	if plan.GetRoot() != nil {
		err = j.query(ctx, plan.GetRoot(), send, live)
	} else {
		err = s.journaledCommand(ctx, plan.GetCommand(), send, live)
	}
	j.conclude(call, err)
	return err
}

// ReplayedAnalysis is Replayed for Analyze. Only its errors are kept, as a program may tell by one that a table is
// missing.
func (s *Session) ReplayedAnalysis(ctx context.Context, request *pb.AnalyzePlanRequest, live func() error) error {
	j := s.options.Journal
	plan := request.GetSchema().GetPlan()
	if j == nil || plan == nil {
		return live()
	}
	var err error
	replaying := j.isReplaying()
	if !replaying {
		if err = live(); err == nil {
			return nil
		}
	}
	call, interrupted := s.identify(ctx, request.GetSchema())
	if interrupted != nil {
		return interrupted
	}
	if replaying {
		if err := j.recall(call); err != nil {
			return err
		}
		err = live()
	}
	j.noteRefusal(call, err)
	return err
}

func (s *Session) identify(ctx context.Context, request proto.Message) (identified *journaled, err error) {
	err = s.inTurn(ctx, "", func(*call) error {
		i := s.newIdentifier()
		i.addBytes([]byte(s.history.shaped.key))
		i.addBytes([]byte(s.script.Database()))
		i.addSettings(s.script.Settings())
		i.addMessage(request)
		for word := range i.words {
			maps.Copy(i.files, s.history.viewFiles[word])
		}
		identified = &journaled{identity: i.identity(), viewWords: s.history.shaped.words}
		return nil
	})
	return identified, err
}

// keepsRows matches the statements that compute a value for the session to keep.
var keepsRows = regexp.MustCompile(`(?is)\b(SET\s+VAR|SET\s+VARIABLE|DECLARE)\b.*\bFROM\b`)

// journaledCommand runs a command even while the program is replayed, since the session needs what it sets up.
func (s *Session) journaledCommand(ctx context.Context, command *pb.Command, send Send, live Live) error {
	current := journaledOf(ctx)
	if command.GetCheckpointCommand() != nil || keepsRows.MatchString(sqlOf(command)) {
		if err := s.options.Journal.checkRead(current); err != nil {
			return err
		}
	}
	var response *pb.ExecutePlanResponse
	if err := live(ctx, func(only *pb.ExecutePlanResponse) error { response = only; return nil }); err != nil {
		return err
	}
	made := cmp.Or(response.GetSqlCommandResult().GetRelation().GetCachedRemoteRelation(),
		response.GetCheckpointCommandResult().GetRelation())
	// The session takes note before the client can make its next call.
	err := s.inTurn(context.WithoutCancel(ctx), "", func(*call) error {
		if made != nil {
			s.history.made[made.GetRelationId()] = current.identity
		}
		if view := command.GetCreateDataframeView(); view != nil {
			s.history.viewFiles[wordOf(view.GetName())] = current.files
		}
		givesRows := made != nil && s.bound[made.GetRelationId()].relation != noAnswer
		if !current.hasEffect && !givesRows {
			i := s.newIdentifier()
			i.addIdentity(s.history.shaped)
			i.addIdentity(current.identity)
			s.history.shaped = i.identity()
		}
		return nil
	})
	if err != nil || response == nil {
		return err
	}
	return send(response)
}

// query gives a query its earlier answer, or else runs it and notes the answer.
func (j *Journal) query(ctx context.Context, root *pb.Relation, send Send, live Live) error {
	call := journaledOf(ctx)
	if call.earlier != nil && call.earlier.Responses != nil {
		if root.GetCatalog() != nil { // Such a call may shape the session, or have an effect.
			_ = live(ctx, func(*pb.ExecutePlanResponse) error { return nil }) // It had no error then.
		}
		return sendAgain(call.earlier.Responses, send)
	}
	if root.GetCatalog().GetCreateTable() == nil && root.GetCatalog().GetCreateExternalTable() == nil {
		if err := j.checkRead(call); err != nil {
			return err
		}
	}
	var responses [][]byte
	size := 0
	err := live(ctx, func(response *pb.ExecutePlanResponse) error {
		size += proto.Size(response)
		if size <= maxAnswerBytes {
			encoded, _ := proto.Marshal(response) // It is about to be sent.
			responses = append(responses, encoded)
		}
		return send(response)
	})
	if err != nil {
		return err
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if size > maxAnswerBytes || j.keptBytes+size > maxAnswersBytes {
		responses = nil
	} else {
		j.keptBytes += size
	}
	j.note(answered{Key: call.key, Responses: responses})
	return nil
}

func sendAgain(responses [][]byte, send Send) error {
	for _, encoded := range responses {
		response := &pb.ExecutePlanResponse{}
		if err := proto.Unmarshal(encoded, response); err != nil {
			return err
		}
		if err := send(response); err != nil {
			return err
		}
	}
	return nil
}

func (j *Journal) isReplaying() bool {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return len(j.pending) > 0
}

// checkRead is checkNew for a call that reads rows.
func (j *Journal) checkRead(call *journaled) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.checkNew(call, func(finished) bool { return j.options.Lenient })
}

// recall finds what came of a call before. It returns an earlier error if the program's own effects may have mended its
// cause. Any other may have been mended by the user, and the call is tried again.
func (j *Journal) recall(call *journaled) error {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for len(j.earlier[call.key]) > 0 {
		earlier := j.earlier[call.key][0]
		j.earlier[call.key] = j.earlier[call.key][1:]
		if earlier.Refusal == nil {
			call.earlier = &earlier
			return nil
		}
		if slices.ContainsFunc(j.pending, call.names) {
			return earlier.Refusal
		}
	}
	return nil
}

// conclude notes what a call has used, and why it was refused.
func (j *Journal) conclude(call *journaled, err error) {
	j.noteRefusal(call, err)
	j.mutex.Lock()
	defer j.mutex.Unlock()
	for word := range call.words {
		if call.reads(word) {
			j.used[word] = true
		}
	}
}

func (j *Journal) noteRefusal(call *journaled, err error) {
	refusal, isRefusal := errors.AsType[*spark.Error](err)
	if _, ran := errors.AsType[RunError](err); !isRefusal || ran || refusal.Class == "" {
		return
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.note(answered{Key: call.key, Refusal: &spark.Error{Class: refusal.Class, Message: refusal.Message}})
}

// note needs the mutex to be held.
func (j *Journal) note(answer answered) { j.unstored = append(j.unstored, answer) }

// storeAnswers needs the mutex to be held.
func (j *Journal) storeAnswers(ctx context.Context) error {
	if len(j.unstored) == 0 {
		return nil
	}
	file, err := os.CreateTemp(j.options.Request.Scratch, "answers-")
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(file).Encode(j.unstored), file.Close()); err != nil {
		return err
	}
	piece, err := j.options.Request.Keep(ctx, file.Name())
	if err != nil {
		return err
	}
	j.pieces = append(j.pieces, piece)
	j.unstored = nil
	return nil
}

func (j *Journal) loadAnswers(ctx context.Context) error {
	if len(j.pending) == 0 {
		return nil
	}
	j.earlier = map[string][]answered{}
	for _, piece := range j.pieces {
		content, err := j.options.Request.Objects.Open(ctx, piece, 0, piece.Size)
		if errors.Is(err, objectstore.ErrNotFound) {
			return j.diverge("the answers that the program got in an earlier attempt are no longer kept")
		}
		if err != nil {
			return err
		}
		var answers []answered
		if err := errors.Join(json.NewDecoder(content).Decode(&answers), content.Close()); err != nil {
			return fmt.Errorf("restore the program's journal: %w", err)
		}
		for _, answer := range answers {
			j.earlier[answer.Key] = append(j.earlier[answer.Key], answer)
		}
	}
	return nil
}
