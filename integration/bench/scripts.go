package main

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"text/template"
)

// render fills in a file under workloads/, which is a template over the site's mart, and returns where in the site it was put.
// A * in the name stands for the warehouse's name.
func (s *site) render(name string) (string, error) {
	name = strings.Replace(name, "*", s.warehouse.name(), 1)
	script, err := template.ParseFiles(s.script(name), s.script("matrix/parts.sql"))
	if err != nil {
		return "", err
	}
	out, err := os.Create(filepath.Join(s.dir, strings.ReplaceAll(name, "/", "-")))
	if err != nil {
		return "", err
	}
	return out.Name(), errors.Join(script.Execute(out, s.mart), out.Close())
}

func (s *site) renderAll(names []string) (paths []string, err error) {
	for _, name := range names {
		path, err := s.render(name)
		if err != nil {
			return nil, err
		}
		paths = append(paths, path)
	}
	return paths, nil
}
