package column

import "github.com/apache/arrow-go/v18/arrow"

// Nearest returns the type that best holds what [Cast] makes of an Arrow type's values.
func Nearest(dt arrow.DataType) Type {
	if t, ok := TypeOf(dt); ok && t.Kind != Bytes && t.Precision <= MaxPrecision {
		return t
	}
	switch dt := dt.(type) {
	case arrow.ExtensionType:
		return Nearest(dt.StorageType())
	case *arrow.DictionaryType:
		return Nearest(dt.ValueType)
	case arrow.NestedType:
		return JSON.Type()
	case arrow.DecimalType:
		if dt.GetPrecision() <= MaxPrecision {
			return DecimalType(dt.GetPrecision(), dt.GetScale())
		}
	}
	return nearest[dt.ID()]
}

// nearest leaves out what becomes Text, the zero Type.
var nearest = map[arrow.Type]Type{
	arrow.INT8: {Kind: SmallInt}, arrow.UINT8: {Kind: SmallInt}, arrow.UINT16: {Kind: Int}, arrow.UINT32: {Kind: BigInt},
	arrow.UINT64: DecimalType(20, 0), arrow.FLOAT16: {Kind: Double}, arrow.FLOAT32: {Kind: Double},
	arrow.DATE64: {Kind: Date}, arrow.TIMESTAMP: {Kind: Timestamp},
}
