package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"slices"

	"github.com/spf13/cobra"

	"github.com/belfry/belfry"
	"github.com/belfry/belfry/internal/spell"
	"github.com/belfry/belfry/internal/yamlfile"
)

// readFile reads a file, or standard input for "-".
func readFile(cmd *cobra.Command, path string) ([]byte, error) {
	in := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, errors.Unwrap(err) // inFile names the path
		}
		defer file.Close()
		in = file
	}
	data, err := io.ReadAll(io.LimitReader(in, yamlfile.MaxSize+1))
	if len(data) > yamlfile.MaxSize {
		return nil, fmt.Errorf("is over the limit of %d MiB", yamlfile.MaxSize>>20)
	}
	return data, err
}

func readDocuments(cmd *cobra.Command, path string) ([]*yamlfile.Node, error) {
	data, err := readFile(cmd, path)
	if err != nil {
		return nil, err
	}
	docs, err := yamlfile.Parse(data)
	if err == nil && len(docs) == 0 {
		err = errors.New("is empty")
	}
	return docs, err
}

// inFile says where err is, in words that are safe to print.
func inFile(path string, err error) error {
	if at, ok := errors.AsType[*yamlfile.Error](err); ok {
		path, err = fmt.Sprintf("%s:%d", path, at.Line), at.Err
	}
	return errors.New(plain(path + ": " + err.Error()))
}

// readJobs reads documents that are each a job, a list of jobs, or a list under "jobs".
func readJobs(cmd *cobra.Command, path string) ([]json.RawMessage, error) {
	docs, err := readDocuments(cmd, path)
	if err != nil {
		return nil, err
	}
	jobs := []json.RawMessage{}
	for _, doc := range docs {
		if list := doc.Field("jobs").Value; !list.IsNull() {
			for _, f := range doc.Fields {
				if f.Name != "jobs" && f.Name != "cursor" && !f.Value.Anchored {
					return nil, yamlfile.Errorf(f.Line, "%.60s: only jobs can be put; give a whole jobs file to \"belfry serve --jobs\"", f.Name)
				}
			}
			doc = list
		}
		for _, node := range doc.Each() {
			job, err := jobJSON(*node)
			if err != nil {
				return nil, err
			}
			jobs = append(jobs, job)
		}
	}
	return jobs, nil
}

var statusFields = spell.Fields(reflect.TypeFor[belfry.JobStatus]())

// jobJSON checks a job's fields here, where their lines are known. It drops the status that --json prints.
func jobJSON(node yamlfile.Node) (json.RawMessage, error) {
	node.Fields = slices.DeleteFunc(slices.Clone(node.Fields), func(f yamlfile.Field) bool { return slices.Contains(statusFields, f.Name) })
	if err := node.Decode(new(belfry.Job)); err != nil {
		return nil, err
	}
	return node.JSON(reflect.TypeFor[belfry.Job]())
}
