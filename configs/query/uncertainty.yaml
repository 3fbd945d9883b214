strategy: uncertainty
