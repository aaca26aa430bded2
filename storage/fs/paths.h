#pragma once

// Operations on the text of a path. None of them touches a file.

#include <string>
#include <string_view>

namespace tenon {

// "s3" for "s3://bucket/key". Empty for a local path.
std::string_view SchemeOf(std::string_view path);

// "s3://bucket" for "s3://bucket/key". Empty for a local path.
std::string_view RootOf(std::string_view path);

// "b.csv" and "a" for "a/b.csv". The folder of a bare name is ".".
std::string_view BaseName(std::string_view path);
std::string FolderOf(std::string_view path);

// The path of `name` in `folder`. An empty `folder` gives the bare name.
std::string JoinPath(std::string_view folder, std::string_view name);

// "a" for "a//". The root keeps its slash.
std::string WithoutEndSlashes(std::string path);

// The extension that says what a file holds, in lower case: ".tsv" for "a.TSV.gz". May be empty.
std::string ContentExtension(const std::string& path);

// What messages call the input or the output at `path`, which may be "-".
std::string InputName(const std::string& path);
std::string OutputName(const std::string& path);

}  // namespace tenon
