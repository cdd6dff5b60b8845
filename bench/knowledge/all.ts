// Prints all three tables, one benchmark after another: npx tsx bench/knowledge/all.ts
for (const name of ["recall", "two-hop", "growth"]) await import(`./${name}.js`);
