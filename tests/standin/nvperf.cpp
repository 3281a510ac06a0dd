// A stand-in for the libraries beside CUPTI, of which the recorder only needs that they load.
