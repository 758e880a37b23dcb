package pipeline

// The columns that the engine adds to a dimension's table, in order.
const (
	DurableKey   = "durable_key"
	ValidFrom    = "valid_from"
	ValidTo      = "valid_to"
	IsCurrent    = "is_current"
	Version      = "version"
	IsInferred   = "is_inferred"
	ChangeReason = "change_reason"
)

// LoadID is the column that the engine adds to a fact's table.
const LoadID = "load_id"

// PrivatePrefix starts the name of each table and column that the engine keeps for itself.
const PrivatePrefix = "_starload_"
