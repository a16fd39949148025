# Writes a C project and its Makefile, for any make, into the current folder.

function write_header(file) {
  print "struct state { unsigned long words[16]; struct state *next; };" > file
  print "#define ROTATE(x, n) ((x) << (n) | (x) >> (32 - (n)))" > file
  print "#define MIX(s, i, x) ((s)->words[(i) & 15] ^= ROTATE((x), 7) + (i))" > file
  close(file)
}

function write_step(file, unit, step) {
  printf "unsigned long unit%d_step%d(struct state *s, unsigned long x) {\n", unit, step > file
  printf "  for (; s; s = s->next) {\n    switch (x %% %d) {\n", 3 + step % 5 > file
  printf "      case 0: x += MIX(s, %d, x); break;\n", unit > file
  printf "      case 1: x ^= MIX(s, %d, x * %d); break;\n", step, unit + step > file
  print "      default: x = ROTATE(x, 3);\n    }\n  }" > file
  if (step > 1) {
    printf "  x += unit%d_step%d(s, x);\n", unit, step - 1 > file
  }
  print "  return x;\n}" > file
}

function write_unit(unit,    file, step) {
  file = "unit" unit ".c"
  print "#include \"state.h\"" > file
  for (step = 1; step <= ENVIRON["OPTION_FUNCTIONS"] + 0; step++) {
    write_step(file, unit, step)
  }
  close(file)
}

function write_makefile(file, units,    unit) {
  for (unit = 1; unit <= units; unit++) {
    printf "OBJECTS += unit%d.o\n", unit > file
  }
  print "all.o: $(OBJECTS)\n\t$(CC) -r -nostdlib -o $@ $(OBJECTS)" > file
  for (unit = 1; unit <= units; unit++) {
    printf "unit%d.o: src/unit%d.c src/state.h\n", unit, unit > file
    printf "\t$(CC) -c -o $@.new src/unit%d.c && mv $@.new $@\n", unit > file
  }
  close(file)
}

BEGIN {
  write_header("state.h")
  for (unit = 1; unit <= ENVIRON["OPTION_FILES"] + 0; unit++) {
    write_unit(unit)
  }
  write_makefile("Makefile", ENVIRON["OPTION_FILES"] + 0)
}
