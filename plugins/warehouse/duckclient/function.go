//go:build cgo

package duckclient

/*
#include <stdint.h>
#include <stdlib.h>

void starloadBindFeed(void *);
void starloadStartFeed(void *);
void starloadStartReader(void *);
void starloadReadFeed(void *, void *);
void starloadRelease(void *);
*/
import "C"

import (
	"errors"
	"runtime/cgo"
	"unsafe"

	duck "github.com/duckdb/duckdb-go-bindings"
)

// feedFunction is the table function through which DuckDB reads a [Feed]. This file holds its callbacks.
const feedFunction = "_starload_feed"

// AcceptFeeds lets every connection of the database read feeds. It leaves nothing in the file.
func (c *Conn) AcceptFeeds() error {
	function, number := duck.CreateTableFunction(), duck.CreateLogicalType(duck.TypeBigInt)
	defer duck.DestroyTableFunction(&function)
	defer duck.DestroyLogicalType(&number)
	duck.TableFunctionSetName(function, feedFunction)
	duck.TableFunctionAddParameter(function, number)
	duck.TableFunctionSetBind(function, C.starloadBindFeed)
	duck.TableFunctionSetInit(function, C.starloadStartFeed)
	duck.TableFunctionSetLocalInit(function, C.starloadStartReader)
	duck.TableFunctionSetFunction(function, C.starloadReadFeed)
	if duck.RegisterTableFunction(c.Handle, function) != duck.StateSuccess {
		return errors.New("DuckDB does not take the function " + feedFunction)
	}
	return nil
}

//export starloadBindFeed
func starloadBindFeed(ptr unsafe.Pointer) {
	info := duck.BindInfo{Ptr: ptr}
	number := duck.BindGetParameter(info, 0)
	defer duck.DestroyValue(&number)
	found, _ := openFeeds.Load(duck.GetInt64(number))
	f, open := found.(*Feed)
	if !open {
		duck.BindSetError(info, feedFunction+" is for Starload's own statements")
		return
	}
	types := logicalTypes(f.fields)
	defer DestroyTypes(types)
	for i, field := range f.fields {
		duck.BindAddResultColumn(info, field.Name, types[i])
	}
	duck.BindSetCardinality(info, duck.IdxT(f.rows), false)
	duck.BindSetBindData(info, lend(f), C.starloadRelease)
}

//export starloadStartFeed
func starloadStartFeed(ptr unsafe.Pointer) {
	info := duck.InitInfo{Ptr: ptr}
	duck.InitSetMaxThreads(info, duck.IdxT(lent(duck.InitGetBindData(info)).Value().(*Feed).threads))
}

//export starloadStartReader
func starloadStartReader(ptr unsafe.Pointer) {
	info := duck.InitInfo{Ptr: ptr}
	f := lent(duck.InitGetBindData(info)).Value().(*Feed)
	duck.InitSetInitData(info, lend(&reader{feed: f, batches: f.batches}), C.starloadRelease)
}

//export starloadReadFeed
func starloadReadFeed(ptr, chunk unsafe.Pointer) {
	lent(duck.FunctionGetLocalInitData(duck.FunctionInfo{Ptr: ptr})).Value().(*reader).fill(duck.DataChunk{Ptr: chunk})
}

//export starloadRelease
func starloadRelease(cell unsafe.Pointer) {
	if r, ok := lent(cell).Value().(*reader); ok {
		r.pinner.Unpin()
	}
	lent(cell).Delete()
	C.free(cell)
}

// lend returns a cell of C's memory that stands for a value, until starloadRelease.
func lend(value any) unsafe.Pointer {
	cell := C.malloc(C.sizeof_uintptr_t)
	*(*cgo.Handle)(cell) = cgo.NewHandle(value)
	return cell
}

func lent(cell unsafe.Pointer) cgo.Handle { return *(*cgo.Handle)(cell) }
