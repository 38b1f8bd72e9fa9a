package program

var LibraryName = libraryName
