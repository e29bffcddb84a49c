package program

import (
	"maps"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/proto"

	pb "github.com/millrace-etl/millrace/pkg/format/connectpb"
	"github.com/millrace-etl/millrace/pkg/job/script"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
	"github.com/millrace-etl/millrace/pkg/sql/spark/dataframe"
)

// bound is a DataFrame that the client knows by an id. It is a relation whose names mean what they did in a scope, or
// else a source.
type bound struct {
	relation *pb.Relation
	scope    script.Scope
	source   *script.Source
	// upload is set in place of those for a part of local rows, whose id is its hash.
	upload *upload
}

// bind returns the relation by which the client names a DataFrame.
func (s *Session) bind(frame bound) *pb.Relation {
	id := uuid.NewString()
	s.bound[id] = frame
	remote := &pb.CachedRemoteRelation{RelationId: id}
	return &pb.Relation{RelType: &pb.Relation_CachedRemoteRelation{CachedRemoteRelation: remote}}
}

// pin is what a read meant when the session first saw it. The client sends the whole plan with each call, whereas
// classic Spark looks up a name, lists the files and infers their columns once, as the DataFrame is made.
type pin struct {
	scope script.Scope
	// source is set once a read of files or of a database has been described.
	source *script.Source
}

func (s *Session) pinOf(read *pb.Relation) *pin {
	if read.GetCommon() == nil || read.GetCommon().PlanId == nil {
		return &pin{scope: s.script.Scope()}
	}
	identity := &pb.Relation{Common: &pb.RelationCommon{PlanId: read.GetCommon().PlanId}, RelType: read.GetRelType()}
	key, _ := proto.MarshalOptions{Deterministic: true}.Marshal(identity) // It has been unmarshalled.
	if s.pins[string(key)] == nil {
		s.pins[string(key)] = &pin{scope: s.script.Scope()}
	}
	return s.pins[string(key)]
}

// frame is a DataFrame for a statement or a view. It may be used in a later call.
func (s *Session) frame(relation *pb.Relation) script.Frame {
	return func(planning script.Planning) spark.Table { return s.current.planner(planning).AsTable(relation) }
}

// rowsOf is frame for a DataFrame whose rows are to be kept.
func (s *Session) rowsOf(relation *pb.Relation) script.Frame {
	return func(planning script.Planning) spark.Table { return s.current.planner(planning).AsRows(relation) }
}

// planner lowers DataFrames for one query.
func (c *call) planner(planning script.Planning) dataframe.Planner {
	return dataframe.Planner{
		Session:   planning.Translator(),
		Described: c.described,
		Names:     func(read *pb.Relation) spark.Resolver { return c.names(planning, read) },
		Bound: func(id string) (dataframe.View, bool) {
			frame := c.bound[id]
			return dataframe.View{Relation: frame.relation, Resolve: planning.Resolver(frame.scope)}, frame.relation != nil
		},
		Input: func(relation *pb.Relation) (spark.Table, error) {
			if given := relation.GetRead().GetDataSource(); given != nil && c.script.IsVersioned(given.GetFormat()) {
				return c.readVersioned(planning, relation)
			}
			source, err := c.sourceOf(planning, relation)
			if err != nil {
				return spark.Table{}, err
			}
			return planning.Table(source)
		},
		Local:   localStore{c, planning},
		Memory:  recall{c, planning},
		Python:  c.python(),
		Collect: func(query spark.Query) ([][]string, error) { return c.collect(planning, query) },
	}
}

func (c *call) sourceOf(planning script.Planning, relation *pb.Relation) (script.Source, error) {
	switch {
	case relation.GetCachedRemoteRelation() != nil:
		source := c.bound[relation.GetCachedRemoteRelation().GetRelationId()].source
		if source == nil {
			return script.Source{}, failure("INVALID_HANDLE.OPERATION_NOT_FOUND", "this DataFrame is of another session")
		}
		return *source, nil
	case relation.GetRead() != nil:
		return c.read(planning, relation)
	default:
		return script.Source{}, unsupported(dataframe.Choice(relation, "rel_type"), "use the built-in functions")
	}
}

// planned runs work, which plans DataFrames. A cache has only the columns of its DataFrame, whereas a filter or a sort
// may name one that was projected away. Spark then computes the rows without the cache, and so does this.
func (c *call) planned(work func() error) error {
	err := work()
	class := classOf(err)
	if c.usedCache && (strings.HasPrefix(class, "UNRESOLVED_COLUMN") || class == "CANNOT_RESOLVE_DATAFRAME_COLUMN") {
		c.uncached = true
		return work()
	}
	return err
}

// describe finds the columns of a DataFrame.
func (c *call) describe(relation *pb.Relation) (described spark.Query, err error) {
	c.describing = true
	defer func() { c.describing = false }()
	err = c.planned(func() error {
		return c.script.Inspect(c.ctx, c.Call, func(planning script.Planning) (err error) {
			described, err = c.planner(planning).Describe(relation)
			return err
		})
	})
	c.remember(relation)
	return described, err
}

// remember keeps the values of a DataFrame's pivots for later calls. The rows that show prints are computed anew.
func (c *call) remember(relation *pb.Relation) {
	if relation.GetShowString() == nil && relation.GetHtmlString() == nil {
		maps.Copy(c.Session.values, c.values)
	}
}
