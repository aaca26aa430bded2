#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exec/external/python_function.h"
#include "exec/functions/loose_rows.h"
#include "planner/pig/script.h"
#include "planner/pig/user_code.h"

namespace tenon::pig {

// The files that REGISTER has named. One in Python is opened when a call may refer to it, and no other ever
// is. So a script that calls only built-in functions runs whether or not they exist.
class RegisteredFiles {
 public:
  // The words after REGISTER: PATH [USING ENGINE] [AS NAMESPACE].
  void Add(const std::vector<Word>& words);

  // A call of the Python function that `name` stands for, or null if it stands for none. A later file hides
  // an earlier one, and any hides the built-in functions.
  ExprPtr CallIfPython(const Word& name, const std::vector<RowPart>& arguments, const UserCode& code) const;

  // Throws an Error if `name` is not a built-in function. The error names the files that may define it.
  void CheckFunction(const Word& name) const;

  // The same for the function of a LOAD or a STORE. With no file registered, opening it reports the error.
  void CheckStorageFunction(const Word& name) const;

 private:
  struct File {
    Word path;
    std::string prefix;  // the namespace of its functions and a dot, or empty
    bool is_python = false;
  };

  const PythonNames& NamesIn(const PythonFile& file, const UserCode& code) const;
  Error Explained(Error error, std::string_view function) const;

  std::vector<File> files_;

  // By source. A rehearsal shares it with the real run.
  std::shared_ptr<std::map<std::string, PythonNames>> names_ =
      std::make_shared<std::map<std::string, PythonNames>>();
};

}  // namespace tenon::pig
