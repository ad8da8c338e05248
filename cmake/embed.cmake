# Writes the C array that src/base/builtin.h declares.
#   cmake -DROOT=<source folder> -DFILES=<paths under it, separated by |> -DOUTPUT=<file> -P embed.cmake
# Bytecode is under the current folder instead.
string(REPLACE "|" ";" files "${FILES}")
set(arrays "")
set(entries "")
foreach(path IN LISTS files)
  if(path MATCHES "\\.luac$")
    file(READ "${path}" digits HEX)
  else()
    file(READ "${ROOT}/${path}" digits HEX)
  endif()
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${digits}")
  string(MAKE_C_IDENTIFIER "${path}" name)
  string(APPEND arrays "static const unsigned char ${name}[] = {${bytes}0};\n")
  string(APPEND entries "    {\"${path}\", ${name}, sizeof ${name} - 1},\n")
endforeach()
file(WRITE "${OUTPUT}"
  "#include \"base/builtin.h\"\n\n${arrays}\nconst BuiltinFile BUILTIN_FILES[] = {\n${entries}    {NULL, NULL, 0},\n};\n")
