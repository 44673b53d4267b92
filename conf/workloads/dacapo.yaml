# The DaCapo benchmarks of the Lucretius paper.
dacapo_jar: ???
dacapo: [avrora, batik, biojava, fop, graphchi, h2, jme, jython, luindex, lusearch, pmd, sunflow,
  xalan, zxing]
